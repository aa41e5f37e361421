"""The running door's pictures, for commands that cannot open a camera which it holds.

The viewer sends one line, the login behind any sudo and, after a tab, any operator. It then gets
each new picture: its height and width, and its BGR bytes.
"""

import contextlib
import os
import socketserver
import struct
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from accessd.messaging.sockets import LocalServer, connected, peer_uid

NAME = "camera.sock"
SIZE = struct.Struct("!HH")
PICTURE_WAIT_S = 5.0
# Each look is logged, and one entry must not stand for a whole day's watching.
LOOK_S = 120.0

Picture = NDArray[np.uint8]


def pictures(state_dir: Path, operator: str = "") -> Iterator[Picture]:
    """They end when the camera or the look does. There are none while the recognizer is down."""
    with (
        contextlib.suppress(OSError, struct.error, ValueError),
        connected(state_dir / NAME, PICTURE_WAIT_S) as connection,
        connection.makefile("rb") as stream,
    ):
        connection.sendall(f"{os.environ.get('SUDO_USER', '')}\t{operator}\n".encode())
        while True:
            height, width = SIZE.unpack(stream.read(SIZE.size))
            yield np.frombuffer(stream.read(height * width * 3), np.uint8).reshape(height, width, 3)


class Viewfinder(LocalServer):
    def __init__(self, state_dir: Path, on_look: Callable[[int, str, str], None]) -> None:
        """`on_look` gets the viewer's user ID, the login behind any sudo, and any operator."""
        self.on_look = on_look
        self._changed = threading.Condition()
        self._newest: Picture | None = None
        super().__init__(state_dir / NAME, _Handler)

    def show(self, picture: Picture) -> None:
        with self._changed:
            self._newest = picture
            self._changed.notify_all()

    def next_picture(self) -> Picture | None:
        with self._changed:
            return self._newest if self._changed.wait(PICTURE_WAIT_S) else None


class _Handler(socketserver.StreamRequestHandler):
    server: Viewfinder
    timeout = PICTURE_WAIT_S

    def handle(self) -> None:
        with contextlib.suppress(OSError):  # they have seen enough
            line = self.rfile.readline(1024).decode(errors="replace")
            sudo_user, _, operator = line.rstrip("\n").partition("\t")
            self.server.on_look(peer_uid(self.connection), sudo_user, operator)
            ends_s = time.monotonic() + LOOK_S
            while time.monotonic() < ends_s and (picture := self.server.next_picture()) is not None:
                self.wfile.write(SIZE.pack(*picture.shape[:2]) + picture.tobytes())
