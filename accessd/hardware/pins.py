"""The relay, exit button, light and buzzer."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any

from gpiozero import DigitalInputDevice, DigitalOutputDevice
from gpiozero.pins.mock import MockFactory, MockPin

from accessd.config.settings import HardwareSettings, Line
from accessd.core.errors import AccessdError

SIMULATED_RELAY = Line(pin=17, active="high")
DEBOUNCE_S = 0.03
BEEP_S = 0.1


class SimulatedPin(MockPin):  # type: ignore[misc]
    def output_with_state(self, state: bool) -> None:
        """Like a real pin here, it has its level from the moment that it is an output."""
        self._state = state
        self.clear_states()
        self.function = "output"

    def _change_state(self, value: bool) -> bool:
        del self.states[:-100]  # the mock's history would grow for as long as the door runs
        return bool(super()._change_state(value))


class Pins:
    """The relay is at rest, and so the door locked, from the first instant and after `close`."""

    def __init__(self, settings: HardwareSettings, on_exit_button: Callable[[], None]) -> None:
        self._devices = ExitStack()
        try:
            self.factory = self._devices.enter_context(_factory(settings))
            self._relay = self._output(settings.relay or SIMULATED_RELAY)
            self._light = settings.light and self._output(settings.light)
            self._buzzer = settings.buzzer and self._output(settings.buzzer)
            if button := settings.exit_button:
                self._button = self._devices.enter_context(
                    DigitalInputDevice(
                        button.pin,
                        pull_up=button.active == "low",
                        bounce_time=DEBOUNCE_S,
                        pin_factory=self.factory,
                    )
                )
                # Runs on the one thread that all inputs share, so it may only enqueue.
                self._button.when_activated = on_exit_button
        except Exception as error:  # lgpio's own error type cannot be imported off a Pi
            self._devices.close()
            raise AccessdError(
                f"Cannot use the GPIO pins: {error}. Check that python3-lgpio is installed, that "
                "this user is in the gpio group, and that no other program holds the pins."
            ) from error

    @property
    def unlocked(self) -> bool:
        return bool(self._relay.value)

    def set_lock(self, *, unlocked: bool) -> None:
        self._relay.value = unlocked
        if self._light:
            self._light.value = unlocked

    def signal_granted(self) -> None:
        if self._buzzer:
            self._buzzer.blink(BEEP_S, BEEP_S, n=1)

    def signal_denied(self) -> None:
        # While the door is unlocked, the light has that to show.
        for device in (self._buzzer, None if self.unlocked else self._light):
            if device:
                device.blink(BEEP_S, BEEP_S, n=3)

    def close(self) -> None:
        self._devices.close()

    def _output(self, line: Line) -> Any:
        device = DigitalOutputDevice(
            line.pin, active_high=line.active == "high", pin_factory=self.factory
        )
        self._devices.enter_context(device)
        self._devices.callback(device.off)
        return device


def _factory(settings: HardwareSettings) -> Any:
    """Always chosen by name: gpiozero's default falls through to other drivers with a warning."""
    if settings.driver == "simulated":
        return closing(MockFactory(pin_class=SimulatedPin))
    from accessd.hardware.gpio import HeaderFactory

    return closing(HeaderFactory())
