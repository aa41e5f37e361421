"""lgpio, recording every level that a line is driven to in $FAKE_PI/pins.log.

A file $FAKE_PI/input-N holding 0 or 1 sets the level of input N. The header is chip 15, behind
another chip 0, as on kernels that renumber them.
"""

import os
import threading
import time
from pathlib import Path

from gpiozero.pins import local

local.get_pi_revision = lambda: 0xC03114  # a Pi 4, which gpiozero reads from /proc

BOTH_EDGES, RISING_EDGE, FALLING_EDGE = 3, 1, 2
SET_PULL_UP, SET_PULL_DOWN, SET_PULL_NONE = 32, 64, 128
IS_OUTPUT = 2
CHIPS = {0: "raspberrypi-exp-gpio", 15: "pinctrl-bcm2711"}

_modes, _levels = {}, {}


class error(Exception):  # noqa: N801, N818
    pass


def _folder():
    return Path(os.environ["FAKE_PI"])


def _record(handle, gpio, level):
    assert CHIPS[handle].startswith("pinctrl")
    with (_folder() / "pins.log").open("a") as log:
        print(gpio, level, file=log)


def gpiochip_open(chip):
    if chip not in CHIPS:
        raise error("can not open gpiochip")
    return chip


def gpiochip_close(handle):
    pass


def gpio_get_chip_info(handle):
    return [0, 58, f"gpiochip{handle}", CHIPS[handle]]


def gpio_claim_input(handle, gpio, flags=0):
    if (_folder() / f"busy-{gpio}").exists():
        raise error("GPIO busy")
    _modes[gpio], _levels[gpio] = flags, int(flags == SET_PULL_UP)
    _record(handle, gpio, "input")


def gpio_claim_output(handle, gpio, level=0, flags=0):
    _modes[gpio] = IS_OUTPUT
    gpio_write(handle, gpio, level)


def gpio_write(handle, gpio, level):
    _levels[gpio] = int(level)
    _record(handle, gpio, int(level))


def gpio_read(handle, gpio):
    return _levels[gpio]


def gpio_get_mode(handle, gpio):
    return _modes[gpio]


def gpio_free(handle, gpio):
    del _modes[gpio]


def gpio_claim_alert(handle, gpio, edges, flags=0):
    pass


def gpio_set_debounce_micros(handle, gpio, micros):
    pass


class callback:  # noqa: N801
    def __init__(self, handle, gpio, edges, function):
        self._cancelled = threading.Event()
        arguments = (handle, gpio, function, _folder() / f"input-{gpio}")
        self._thread = threading.Thread(target=self._watch, args=arguments, daemon=True)
        self._thread.start()

    def _watch(self, handle, gpio, function, file):
        while not self._cancelled.wait(0.01):
            text = file.read_text() if file.exists() else ""
            if text and int(text) != _levels[gpio]:
                _levels[gpio] = int(text)
                function(handle, gpio, _levels[gpio], time.monotonic_ns())

    def cancel(self):
        self._cancelled.set()
        self._thread.join()
