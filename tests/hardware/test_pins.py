import pytest

from accessd.config.settings import HardwareSettings
from accessd.core.errors import AccessdError
from accessd.hardware.pins import Pins
from tests.support import eventually


def open_pins(pi, active="high", on_exit=lambda: None):
    return Pins(HardwareSettings.model_validate(pi.hardware(active)), on_exit)


@pytest.mark.parametrize(("active", "rest"), [("high", 0), ("low", 1)])
def test_relay_moves_only_when_told_and_is_left_driven_at_rest(pi, active, rest):
    pins = open_pins(pi, active)
    assert pi.levels() == [rest]
    pins.set_lock(unlocked=True)
    pins.close()
    assert pi.levels() == [rest, 1 - rest, rest]
    assert pi.history(pi.RELAY)[-1] == str(rest)


def test_fake_shows_the_pulse_that_plain_gpiozero_gives(pi):
    from gpiozero import OutputDevice
    from gpiozero.pins.lgpio import LGPIOPin

    from accessd.hardware.gpio import HeaderFactory

    factory = HeaderFactory()
    factory.pin_class = LGPIOPin
    OutputDevice(pi.RELAY, active_high=False, pin_factory=factory).close()
    factory.close()
    assert pi.levels() == [0, 1]


def test_simulated_active_low_relay_does_not_pulse_either():
    relay = {"pin": 17, "active": "low"}
    pins = Pins(HardwareSettings(driver="simulated", relay=relay), lambda: None)
    assert [entry.state for entry in pins.factory.pin(17).states] == [True]
    pins.close()


def test_exit_button_reports_each_press_once(pi):
    presses = []
    pins = open_pins(pi, on_exit=lambda: presses.append(1))
    for pressed in (True, False, True, False):
        pi.hold_button(pressed=pressed)
        eventually(lambda pressed=pressed: pins.factory.pin(pi.BUTTON).state != pressed)
    assert presses == [1, 1]
    pins.close()


def test_denial_beeps_and_blinks_three_times(pi):
    pins = open_pins(pi)
    pins.signal_denied()
    for pin in (pi.BUZZER, pi.LIGHT):
        eventually(lambda pin=pin: pi.levels(pin) == [0, 1, 0, 1, 0, 1, 0])
    assert pi.levels() == [0]
    pins.close()


def test_busy_pin_is_an_error_and_not_a_simulated_pin(pi):
    (pi.folder / f"busy-{pi.BUZZER}").touch()
    with pytest.raises(AccessdError, match="GPIO busy"):
        open_pins(pi)
    assert pi.levels() == [0]
