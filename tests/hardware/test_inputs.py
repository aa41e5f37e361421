import time

import pytest

from accessd.config.wiring import HardwareSettings
from accessd.core.supervision import Sensor
from accessd.hardware.inputs import Debounced, Inputs
from accessd.hardware.pins import Pins
from accessd.hardware.readers import Readers
from accessd.hardware.readings import Health, Pressed, Sensed, Swiped
from tests.fakes import evdev
from tests.support import eventually


@pytest.fixture
def wired(pi):
    """Starts the inputs and the readers, and gives the list that their readings fill."""
    parts, readings = [], []
    usual = pi.everything()

    def wired(**changes):
        settings = HardwareSettings.model_validate(usual | changes)
        pins = Pins(settings)
        inputs, readers = (
            Inputs(settings, pins.factory, readings.append),
            Readers(settings, readings.append),
        )
        inputs.start(), readers.start()
        parts.extend([readers.stop, inputs.stop, pins.close])
        wired.active_at_start = inputs.active_at_start
        return readings

    yield wired
    for stop in parts:
        stop()


def only(kind, readings):
    return [each for each in readings if isinstance(each, kind)]


def keys(readings):
    return "".join(each.key for each in only(Pressed, readings))


def test_level_counts_only_once_it_has_held_for_three_polls():
    levels, told = iter([0, 1, 0, 1, 1, 0, 1, 1, 1, 1, 0, 1, 0, 0, 0]), []
    switch = Debounced(lambda: next(levels), told.append)
    for _ in range(14):
        switch.poll()
    assert told == [1, 0]


def test_cut_wire_trips_a_closed_circuit_but_not_an_open_one(pi, wired):
    for pin in (pi.TAMPER, pi.FIRE):
        (pi.folder / f"input-{pin}").unlink()
    readings = wired(fire={"pin": pi.FIRE, "normally": "open"})
    assert wired.active_at_start == {Sensor.TAMPER}
    pi.drive(pi.FIRE, 0)
    assert eventually(lambda: only(Sensed, readings)) == [Sensed(Sensor.FIRE, True)]


def test_matrix_reads_every_key_once_also_when_they_overlap_and_drives_no_row_high(pi, wired):
    readings, typed = wired(), ""
    for key in "1234567890*#":
        pi.hold_keys(typed[-1:] + key)  # the last is still down
        typed += key
        eventually(lambda typed=typed: keys(readings) == typed, typed)
    assert {level for row in pi.ROWS for level in pi.levels(row)} == {0}


def test_palm_on_the_matrix_types_nothing(pi, wired):
    readings = wired()
    for held in ("125", ""):
        pi.hold_keys(held)
        time.sleep(0.3)
    pi.hold_keys("9")
    assert eventually(lambda: keys(readings)) == "9"


def test_usb_keypad_is_read_in_each_layout_and_a_held_key_does_not_repeat(pi, wired):
    readings = wired()
    pi.keypad.type(["KP1", "2", "NUMERIC_3", "A", "BACKSPACE"], end=["KPENTER"])
    pi.keypad.send(("7", 1), ("7", 2), ("7", 2), ("7", 0))
    pi.keypad.send(("LEFTSHIFT", 1), ("3", 1), ("3", 0), ("LEFTSHIFT", 0), ("3", 1))
    eventually(lambda: keys(readings) == "123*#7#3")


def test_card_is_read_with_or_without_enter_and_once_while_it_lies_on_the_reader(pi, wired):
    readings = wired()
    for _ in range(5):
        pi.reader.type("00A1")
    pi.reader.type("77B2", end=())
    eventually(lambda: only(Swiped, readings) == [Swiped("00A1"), Swiped("77B2")])


def test_reader_is_taken_up_again_after_a_replug_and_a_half_read_number_is_dropped(pi, wired):
    readings = wired()
    pi.keypad.type("1")
    pi.reader.type("12", end=())
    pi.reader.unplug()
    eventually(lambda: str(pi.reader.path) in (only(Health, readings)[-1].message or ""))
    pi.reader.plug_in()
    pi.reader.type("4711")
    eventually(lambda: Swiped("4711") in readings)
    assert only(Health, readings)[-1].message is None


def test_number_of_which_the_kernel_dropped_a_part_is_no_card(pi, wired):
    readings, codes = wired(usb_keypad=None), evdev.ecodes.ecodes
    eventually(lambda: pi.reader.grabbed)
    first, *rest = [("EV_KEY", f"KEY_{name}") for name in (*"411", "ENTER")]
    events = [first, ("EV_SYN", "SYN_DROPPED"), *rest]
    pi.reader.path.write_bytes(
        b"".join(evdev.RECORD.pack(0, 0, codes[kind], codes[name], 1) for kind, name in events)
    )
    eventually(lambda: len(readings) > 1)
    pi.reader.type("4711")
    assert eventually(lambda: only(Swiped, readings)) == [Swiped("4711")]
