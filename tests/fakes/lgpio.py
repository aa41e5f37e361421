"""lgpio, recording every level that a line is driven to in $FAKE_PI/pins.log.

The header is chip 15, behind another chip 0, as on kernels that renumber them. Files in $FAKE_PI
stand for the world:

    input-N   0 or 1, the level of input N
    keys      pairs such as 5:16, of a row and a column that a pressed key joins
    busy-N    another program holds line N
    fail-N    reading or writing it raises
    hang-N    writing it blocks
"""

import os
import time
from pathlib import Path

from gpiozero.pins import local

local.get_pi_revision = lambda: 0xC03114  # a Pi 4, which gpiozero reads from /proc

BOTH_EDGES, RISING_EDGE, FALLING_EDGE = 3, 1, 2
SET_PULL_UP, SET_PULL_DOWN, SET_PULL_NONE = 32, 64, 128
IS_OUTPUT = 2
CHIPS = {0: "raspberrypi-exp-gpio", 15: "pinctrl-bcm2711"}

_modes, _levels, pulls = {}, {}, {}
closed = []  # the real library sleeps for 0.1 s at each


class error(Exception):  # noqa: N801, N818
    def __init__(self, value):
        self.value = value

    def __str__(self):
        return repr(self.value)


def _folder():
    return Path(os.environ["FAKE_PI"])


def _record(handle, gpio, level):
    assert CHIPS[handle].startswith("pinctrl")
    with (_folder() / "pins.log").open("a") as log:
        print(gpio, level, time.monotonic(), file=log)


def gpiochip_open(chip):
    if chip not in CHIPS:
        raise error("can not open gpiochip")
    return chip


def gpiochip_close(handle):
    closed.append(handle)
    if CHIPS[handle].startswith("pinctrl"):
        _modes.clear()


def gpio_get_chip_info(handle):
    return [0, 58, f"gpiochip{handle}", CHIPS[handle]]


def gpio_claim_input(handle, gpio, flags=0):
    if (_folder() / f"busy-{gpio}").exists():
        raise error("GPIO busy")
    if _modes.get(gpio, IS_OUTPUT) != IS_OUTPUT:
        return  # a second claim in the same direction changes nothing, not even the pull
    _modes[gpio], pulls[gpio] = flags, flags or pulls.get(gpio)
    _levels[gpio] = int(pulls[gpio] == SET_PULL_UP)
    _record(handle, gpio, "input")


def gpio_claim_output(handle, gpio, level=0, flags=0):
    if _modes.get(gpio) != IS_OUTPUT:
        _modes[gpio], pulls[gpio] = IS_OUTPUT, flags or pulls.get(gpio)
        gpio_write(handle, gpio, level)


def gpio_write(handle, gpio, level):
    _check(gpio)
    while (_folder() / f"hang-{gpio}").exists():
        time.sleep(0.01)
    _levels[gpio] = int(level)
    _record(handle, gpio, int(level))


def _text(name):
    file = _folder() / name
    return file.read_text() if file.exists() else ""


def _check(gpio):
    if (_folder() / f"fail-{gpio}").exists():
        raise error("bad line")


def gpio_read(handle, gpio):
    _check(gpio)
    for row, column in (map(int, pair.split(":")) for pair in _text("keys").split()):
        if column == gpio and _modes[row] == IS_OUTPUT:
            return _levels[row]
    driven = _modes[gpio] == IS_OUTPUT
    return _levels[gpio] if driven else int(_text(f"input-{gpio}") or _levels[gpio])


def gpio_get_mode(handle, gpio):
    return _modes.get(gpio, 0)


def gpio_free(handle, gpio):
    del _modes[gpio]
