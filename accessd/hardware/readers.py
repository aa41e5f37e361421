"""USB keypads and card readers, which to Linux are keyboards."""

import math
import select
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from accessd.config.wiring import HardwareSettings
from accessd.core.cards import MAX_CARD_CHARS
from accessd.core.errors import AccessdError
from accessd.core.events import EventType, Reason
from accessd.core.keypad import CLEAR, ENTER
from accessd.hardware.readings import Health, Pressed, Reading, Swiped

REPLUG_S = 0.5
# A reader types far faster than this, so a pause ends a number that has no Enter after it.
QUIET_S = 0.3
# A card that lies on the reader is typed over and over, and must not hold the door open.
SAME_CARD_S = 1.5

# By their names in linux/input-event-codes.h, less KEY_.
KEYS = {
    **{f"{kind}{digit}": digit for kind in ("", "KP", "NUMERIC_") for digit in "0123456789"},
    **{letter: letter for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"},
    **dict.fromkeys(("ENTER", "KPENTER", "NUMERIC_POUND"), ENTER),
    **dict.fromkeys(("BACKSPACE", "ESC", "DELETE", "KPASTERISK", "NUMERIC_STAR"), CLEAR),
}
SHIFTS = ("LEFTSHIFT", "RIGHTSHIFT")
SHIFTED = {"3": ENTER, "8": CLEAR}  # how a keypad that poses as a US keyboard sends # and *
DOWN = 1  # a held key's repeats are 2

Stroke = tuple[str, bool]  # a key, and whether Shift was held


class Readers:
    def __init__(self, settings: HardwareSettings, post: Callable[[Reading], None]) -> None:
        self._post = post
        self._problems: dict[Path, str] = {}
        self._reporting = threading.Lock()
        self._stopping = threading.Event()
        devices = ((settings.usb_keypad, self._keypad), (settings.usb_reader, self._reader))
        self._threads = [
            threading.Thread(target=self._run, args=(path, follow), name="reader", daemon=True)
            for path, follow in devices
            if path
        ]
        if self._threads:
            try:
                import evdev
            except ImportError as error:
                raise AccessdError(
                    "A USB keypad or reader needs evdev. Install python3-evdev with apt, or "
                    "accessd with its `readers` extra."
                ) from error
            self._evdev = evdev

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join(REPLUG_S)

    def _run(self, path: Path, follow: Callable[[Iterator[Stroke | None]], None]) -> None:
        while not self._stopping.is_set():
            try:
                with closing(self._evdev.InputDevice(str(path))) as device:
                    device.grab()  # or PINs would be typed at the console's login prompt too
                    self._report(path, None)
                    follow(self._strokes(device))
            except OSError as error:
                fix = "Check that it is plugged in, and that this user is in the input group."
                self._report(path, f"Cannot read {path}: {error.strerror}. {fix}")
                self._stopping.wait(REPLUG_S)

    def _report(self, path: Path, problem: str | None) -> None:
        with self._reporting:
            self._problems[path] = problem or ""
            message = next(filter(None, self._problems.values()), None)
            self._post(Health(EventType.ALARM_READER, Reason.UNPLUGGED, message))

    def _strokes(self, device: Any) -> Iterator[Stroke | None]:
        """None stands for a pause.

        Once the kernel's buffer has overflowed they end, at the next pause: what is left of a
        number may be someone else's, and Shift may never be seen to come up.
        """
        codes = self._evdev.ecodes.ecodes
        keys = {codes[f"KEY_{name}"]: key for name, key in KEYS.items()}
        shifts, shifted = {codes[f"KEY_{name}"] for name in SHIFTS}, False
        overflowed = False
        while not self._stopping.is_set():
            if not select.select([device.fd], [], [], QUIET_S)[0]:
                if overflowed:
                    return
                yield None
                continue
            for event in device.read():
                overflowed |= (event.type, event.code) == (codes["EV_SYN"], codes["SYN_DROPPED"])
                if overflowed or event.type != codes["EV_KEY"]:
                    continue
                if event.code in shifts:
                    shifted = bool(event.value)
                elif event.value == DOWN and event.code in keys:
                    yield keys[event.code], shifted

    def _keypad(self, strokes: Iterator[Stroke | None]) -> None:
        for key, shifted in filter(None, strokes):
            if not key.isalpha():
                self._post(Pressed(SHIFTED.get(key, key) if shifted else key))

    def _reader(self, strokes: Iterator[Stroke | None]) -> None:
        number, last, last_s = "", "", -math.inf
        for stroke in strokes:
            if stroke and stroke[0].isalnum():
                number = (number + stroke[0])[: MAX_CARD_CHARS + 1]
            elif number:
                if number != last or time.monotonic() - last_s > SAME_CARD_S:
                    self._post(Swiped(number))
                number, last, last_s = "", number, time.monotonic()
