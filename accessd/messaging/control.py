"""The control socket: one JSON request and one JSON answer to a connection."""

import contextlib
import json
import os
import socketserver
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from accessd.core.controller import MAX_HOLD_S
from accessd.core.errors import AccessdError
from accessd.core.supervision import Sensor
from accessd.messaging.sockets import LocalServer, connected, peer_uid

NAME = "control.sock"
MAX_REQUEST_BYTES = 4096
ANSWER_WAIT_S = 10.0
# Whoever asked a stalled door to unlock has given up by the time that it wakes.
EXPIRES_S = 3.0
TICKING = ("time", "pin_delay_s", "relocks_in_s")


DoorCommand = Literal["unlock", "hold_open", "lockdown", "release", "acknowledge"]


class Request(BaseModel, extra="forbid"):
    # `watch` is the status for the dashboard, which asks all day and logs who signs in.
    command: DoorCommand | Literal["status", "watch", "lock", "simulate"]
    doors: list[str] = []  # at a hub
    sent_s: float = 0  # on the monotonic clock, which all processes share
    sudo_user: str | None = None
    operator: str | None = None
    for_s: float = Field(default=3600, gt=0, le=MAX_HOLD_S)
    # What to simulate
    pin: str | None = Field(default=None, pattern=r"^[0-9]{1,32}$")
    card: str | None = None
    sensed: list[tuple[Sensor, bool]] = []


Answerer = Callable[[Request, int], Mapping[str, object]]  # given its sender's user ID too


class NotRunningError(AccessdError):
    pass


def without_ticks(status: Mapping[str, Any]) -> dict[str, Any]:
    """What changes only when something happens."""
    return {key: value for key, value in status.items() if key not in TICKING}


def refusals(doors: Sequence[Mapping[str, Any]]) -> str:
    """Which of a hub's doors did not obey, in words."""
    words = [f"{each['door']}: {each['refusal']}" for each in doors if "refusal" in each]
    return " ".join(
        [*words, "The other doors have obeyed."] if 0 < len(words) < len(doors) else words
    )


def ask(state_dir: Path, request: Request, wait_s: float = ANSWER_WAIT_S) -> dict[str, Any]:
    """The door's status once it has done that."""
    stamp = {"sent_s": time.monotonic(), "sudo_user": os.environ.get("SUDO_USER")}
    request = request.model_copy(update=stamp)
    try:
        with connected(state_dir / NAME, wait_s) as connection:
            connection.sendall(f"{request.model_dump_json()}\n".encode())
            with connection.makefile("rb") as lines:
                answer: dict[str, Any] = json.loads(lines.readline())
    except (FileNotFoundError, ConnectionRefusedError):
        raise NotRunningError(
            f"No door or hub is running on {state_dir}. Start it with `accessd run` or `accessd "
            "hub`; if it is installed, with `sudo systemctl start accessd` or `accessd-hub`."
        ) from None
    except PermissionError:
        raise AccessdError(f"Join the group that owns {state_dir}, and log in again.") from None
    except (OSError, ValueError):
        raise AccessdError("The door did not answer. Check `accessd door status`.") from None
    if "error" in answer:
        raise AccessdError(answer["error"])
    return answer


class ControlServer(LocalServer):
    def __init__(self, state_dir: Path, answer: Answerer) -> None:
        self.answer = answer
        super().__init__(state_dir / NAME, _Handler)


class _Handler(socketserver.StreamRequestHandler):
    server: ControlServer
    timeout = ANSWER_WAIT_S

    def handle(self) -> None:
        uid = peer_uid(self.connection)
        with contextlib.suppress(OSError):  # they have hung up
            request = self.rfile.readline(MAX_REQUEST_BYTES)
            try:
                answer = self.server.answer(Request.model_validate_json(request), uid)
            except ValidationError:
                answer = {"error": "The door does not know that request. Restart it."}
            except AccessdError as error:
                answer = {"error": str(error)}
            self.wfile.write(f"{json.dumps(answer)}\n".encode())
