"""The Pi's real pins: gpiozero on lgpio, mended where it would move a relay by itself."""

import contextlib
import os
import tempfile
from typing import Any

from gpiozero.pins.local import LocalPiFactory

from accessd.core.errors import AccessdError

# The import makes a pipe in the working directory, and fails if it cannot. The unit's runtime
# directory is in memory, so the stop hook works on a full disk.
with (
    tempfile.TemporaryDirectory(dir=os.environ.get("RUNTIME_DIRECTORY")) as scratch,
    contextlib.chdir(scratch),
):
    import lgpio
    from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin

# Kernels renumber the chips, but keep their labels.
HEADER_CHIPS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")
MAX_CHIPS = 32


class SteadyPin(LGPIOPin):  # type: ignore[misc]
    def output_with_state(self, state: bool) -> None:
        """gpiozero claims the line low and then writes, which pulses an active-low relay.

        The pull outlasts the claim, so the line leans to rest once the kernel has released it.
        """
        pull = lgpio.SET_PULL_UP if state else lgpio.SET_PULL_DOWN
        lgpio.gpio_claim_output(self.factory._handle, self._number, int(state), pull)

    def close(self) -> None:
        """gpiozero would leave an output floating; ours stay driven at their last level."""
        if self.factory._handle is not None and self.function != "output":
            self.when_changed = None
            super().close()


class HeaderFactory(LGPIOFactory):  # type: ignore[misc]
    def __init__(self) -> None:
        # Not LGPIOFactory's own: in gpiozero 2.0.1 it ignores the chip that it is given.
        LocalPiFactory.__init__(self)
        self._chip, self._handle = _open_header()
        self.pin_class = SteadyPin

    def pin(self, name: int) -> Any:
        try:
            return super().pin(name)
        except lgpio.error as error:
            raise AccessdError(f"{error.value} (GPIO {name})") from error


def _open_header() -> tuple[int, int]:
    """Its chip and handle. lgpio sleeps 0.1 s to close a chip, and a relock may be waiting."""
    for chip in range(MAX_CHIPS):
        try:
            handle = lgpio.gpiochip_open(chip)
        except lgpio.error:
            continue
        *_, label = lgpio.gpio_get_chip_info(handle)
        if label in HEADER_CHIPS:
            return chip, handle
        lgpio.gpiochip_close(handle)
    raise AccessdError("no Raspberry Pi GPIO chip is within this user's reach")
