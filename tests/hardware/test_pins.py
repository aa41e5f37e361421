import pytest

from accessd.config.wiring import HardwareSettings
from accessd.core.errors import AccessdError
from accessd.core.journal import Cue
from accessd.hardware.pins import Pins
from tests.support import eventually


def open_pins(pi, active="high", **more):
    return Pins(HardwareSettings.model_validate(pi.hardware(active) | more))


@pytest.mark.parametrize(("active", "rest"), [("high", 0), ("low", 1)])
def test_relay_moves_only_when_told_and_is_left_driven_at_rest(pi, active, rest):
    pins = open_pins(pi, active)
    assert pi.levels() == [rest]
    pins.set_lock(unlocked=True)
    pins.close()
    assert pi.levels() == [rest, 1 - rest, rest]
    assert pi.history(pi.RELAY)[-1] == str(rest)
    import lgpio

    assert lgpio.pulls[pi.RELAY] == (lgpio.SET_PULL_UP if rest else lgpio.SET_PULL_DOWN)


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
    pins = Pins(HardwareSettings(driver="simulated", relay=relay))
    assert [entry.state for entry in pins.factory.pin(17).states] == [True]
    pins.close()


def test_unknown_face_invites_the_pin_with_two_beeps_and_a_light_that_goes_on_blinking(pi):
    pins = open_pins(pi, usb_keypad="keypad")
    pins.signal(Cue.TRY_PIN)
    eventually(lambda: pi.levels(pi.LIGHT).count(1) > 3)
    assert pi.levels(pi.BUZZER) == [0, 1, 0, 1, 0]
    pins.close()


@pytest.mark.parametrize("cue", [Cue.DENIED, Cue.TRY_PIN])
def test_denial_at_a_door_with_no_keypad_beeps_and_blinks_three_times(pi, cue):
    pins = open_pins(pi)
    pins.signal(cue)
    for pin in (pi.BUZZER, pi.LIGHT):
        eventually(lambda pin=pin: pi.levels(pin) == [0, 1, 0, 1, 0, 1, 0])
    assert pi.levels() == [0]
    pins.close()


def test_busy_pin_is_an_error_and_not_a_simulated_pin(pi):
    (pi.folder / f"busy-{pi.BUZZER}").touch()
    with pytest.raises(AccessdError, match="pins: GPIO busy"):
        open_pins(pi)
    assert pi.levels() == [0]


def test_relay_is_at_rest_without_waiting_for_its_chip_to_close_and_open_again(pi):
    import lgpio

    lgpio.closed.clear()
    pins = open_pins(pi)
    assert pins.factory.chip not in lgpio.closed
    pins.close()
