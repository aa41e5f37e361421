"""evdev, on a named pipe that carries the kernel's own input_event records.

A record of type GONE stands for the device being pulled out. PATH.grabbed exists while it is held.
"""

import errno
import os
import struct
from collections import namedtuple
from pathlib import Path
from types import SimpleNamespace

RECORD = struct.Struct("llHHi")
GONE = 0xFFFF
InputEvent = namedtuple("InputEvent", "sec usec type code value")


def _row(first, names):
    return {f"KEY_{name}": code for code, name in enumerate(names, first)}


ecodes = SimpleNamespace(
    ecodes={
        "EV_SYN": 0,
        "EV_KEY": 1,
        "EV_MSC": 4,
        "SYN_DROPPED": 3,
        **_row(1, ["ESC", *"1234567890", "MINUS", "EQUAL", "BACKSPACE", "TAB", *"QWERTYUIOP"]),
        **_row(28, ["ENTER", "LEFTCTRL", *"ASDFGHJKL"]),
        **_row(42, ["LEFTSHIFT", "BACKSLASH", *"ZXCVBNM"]),
        **_row(54, ["RIGHTSHIFT", "KPASTERISK"]),
        **_row(69, ["NUMLOCK", "SCROLLLOCK", "KP7", "KP8", "KP9", "KPMINUS", "KP4", "KP5", "KP6"]),
        **_row(79, ["KP1", "KP2", "KP3", "KP0"]),
        "KEY_KPENTER": 96,
        "KEY_DELETE": 111,
        **_row(0x200, [f"NUMERIC_{name}" for name in (*"0123456789", "STAR", "POUND")]),
    }
)


class InputDevice:
    def __init__(self, path):
        self.fd = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        self._grabbed = Path(f"{path}.grabbed")

    def grab(self):
        self._grabbed.touch()

    def read(self):
        for fields in RECORD.iter_unpack(os.read(self.fd, RECORD.size * 64)):
            if (event := InputEvent(*fields)).type == GONE:
                raise OSError(errno.ENODEV, os.strerror(errno.ENODEV))
            yield event

    def close(self):
        self._grabbed.unlink(missing_ok=True)
        os.close(self.fd)
