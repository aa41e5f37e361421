"""The pins and the USB devices."""

import queue
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager

from accessd.config.settings import Settings
from accessd.core.events import EventType
from accessd.core.supervision import EXITS, Sensor
from accessd.doctor.findings import (
    FAILED,
    OK,
    OUT_OF_REACH,
    SIMULATED,
    SKIPPED,
    WARNING,
    Door,
    Finding,
)
from accessd.hardware import boot
from accessd.hardware.inputs import Inputs
from accessd.hardware.pins import Pins
from accessd.hardware.readers import Readers
from accessd.hardware.readings import Health, Reading
from accessd.store.files import run_lock


@contextmanager
def wired(settings: Settings, news: queue.SimpleQueue[Reading]) -> Iterator[tuple[Pins, Inputs]]:
    """A stopped door's pins, with the relay at rest."""
    with ExitStack() as stack:
        stack.enter_context(run_lock(settings.state_dir))
        outputs = stack.enter_context(closing(Pins(settings.hardware)))
        inputs = Inputs(settings.hardware, outputs.factory, news.put)
        stack.callback(inputs.stop)
        yield outputs, inputs


def pins(door: Door) -> Iterator[Finding]:
    hardware = door.settings.hardware
    if hardware.simulated:
        yield SIMULATED
        return
    taken = boot.taken_pins(boot.read(boot.CONFIG))
    for name, pin in hardware.pins():
        if pin in taken:
            cause = f"hardware.{name} is on GPIO {pin}, which {boot.CONFIG} gives to {taken[pin]}."
            yield Finding(FAILED, f"{cause} Move it, or turn that off in raspi-config.")
    if door.out_of_reach:
        yield OUT_OF_REACH
    elif door.status:
        yield from door.alarms(EventType.ALARM_INPUT) or _at_rest(door.status.get("active", ()))
    else:
        with wired(door.settings, queue.SimpleQueue()) as (_, inputs):
            active = inputs.active_at_start
        yield from _at_rest(active)


def _at_rest(active: Collection[str]) -> Iterator[Finding]:
    for sensor in sorted(active):
        # Someone may be in the doorway, in front of a motion sensor.
        usual = sensor in (Sensor.CONTACT, Sensor.EXIT_SENSOR)
        yield Finding(WARNING if usual else FAILED, not_at_rest(Sensor(sensor)))
    if not active:
        yield Finding(OK, "All are in accessd's hands, and every input is at rest.")


def not_at_rest(sensor: Sensor) -> str:
    if sensor in EXITS:
        return f"hardware.{sensor} reads as in use. If it is not, check `active`, and for a short."
    state = "open" if sensor is Sensor.CONTACT else "tripped"
    return (
        f"hardware.{sensor} reads as {state}. If it is not, check `normally`, and for a cut wire."
    )


def readers(door: Door) -> Iterator[Finding]:
    answering = Finding(OK, "Each USB keypad and card reader answers.")
    if not door.settings.hardware.usb_devices:
        yield Finding(SKIPPED, "The settings name no USB keypad or card reader.")
    elif door.out_of_reach:
        yield OUT_OF_REACH
    elif door.status:
        yield from door.alarms(EventType.ALARM_READER) or [answering]
    else:
        with listening(door.settings, queue.SimpleQueue()) as problem:
            yield Finding(FAILED, problem) if problem else answering


@contextmanager
def listening(settings: Settings, news: queue.SimpleQueue[Reading]) -> Iterator[str | None]:
    """A stopped door's USB devices, and what is wrong with them."""
    hardware = settings.hardware
    usb = Readers(hardware, news.put)
    usb.start()
    try:
        reports = (reading for reading in iter(news.get, None) if isinstance(reading, Health))
        firsts = [next(reports) for _ in hardware.usb_devices]
        yield next((report.message for report in firsts if report.message), None)
    finally:
        usb.stop()
