"""What keeps the relay at rest while accessd is not running."""

from collections.abc import Iterator, Mapping

from accessd.config.wiring import Line
from accessd.doctor.findings import FAILED, OK, SIMULATED, SKIPPED, WARNING, Door, Finding
from accessd.hardware import board, boot

WRITE_BOOT = "Run `sudo accessd boot`, and reboot."
LAST_PULLED_UP = 8  # at power-on; the pins above it are pulled down
BUSY_AT_BOOT = {
    **dict.fromkeys((0, 1), "which the firmware pulses as it looks for a HAT"),
    **dict.fromkeys((14, 15), "which the serial port can pulse at boot"),
}


def relay(door: Door) -> Iterator[Finding]:
    line = door.settings.hardware.relay
    if door.settings.hardware.simulated or line is None:
        yield SIMULATED
        return
    faults = [*before_accessd(line)]
    if _boots_as_a_pi():
        faults += _after_a_kill(door)
    else:
        faults += [Finding(SKIPPED, "This is no Raspberry Pi, so it has no boot settings.")]
    yield from faults or [Finding(OK, "It rests at power-on, at boot, and after a kill or a hang.")]


def before_accessd(line: Line) -> Iterator[Finding]:
    yield from _at_power_on(line)
    if _boots_as_a_pi():
        yield from _at_boot(line)


def _boots_as_a_pi() -> bool:
    return board.is_pi() or boot.CONFIG.exists()


def _at_power_on(line: Line) -> Iterator[Finding]:
    fix = f"Move it to GPIO {17 if line.active == 'high' else '5 or 6'}."
    if line.pin in BUSY_AT_BOOT:
        yield Finding(FAILED, f"The relay is on GPIO {line.pin}, {BUSY_AT_BOOT[line.pin]}. {fix}")
    elif (line.pin <= LAST_PULLED_UP) == (line.active == "high"):
        cause = f"GPIO {line.pin} is pulled {line.active} at power-on, which can unlock the door."
        yield Finding(FAILED, f"{cause} {fix}")


def _at_boot(line: Line) -> Iterator[Finding]:
    text = boot.read(boot.CONFIG)
    if not boot.rests(text, line):
        cause = f"{boot.CONFIG} does not hold GPIO {line.pin} at rest while the Pi boots."
        yield Finding(FAILED, f"{cause} {WRITE_BOOT}")
    if not boot.releases_pins(text):
        cause = f"{boot.CONFIG} lacks {boot.STRICT}, so a kill leaves the relay as it was."
        yield Finding(FAILED, f"{cause} {WRITE_BOOT}")
    elif board.keeps_released_pins():
        yield Finding(WARNING, "The boot settings are not in force yet. Reboot.")
    if boot.read(boot.WATCHDOG) != boot.WATCHDOG_TEXT:
        yield Finding(FAILED, f"No hardware watchdog resets a hung kernel. {WRITE_BOOT}")


def _after_a_kill(door: Door) -> Iterator[Finding]:
    if not door.unit:
        cause = "No systemd unit runs this door, so nothing relocks it after a hang."
        yield Finding(FAILED, f"{cause} Install it with `sudo tools/install.sh`.")
    elif "relock" not in door.unit.get("ExecStopPost", "") or _lacks_watchdog(door.unit):
        cause = "The unit has lost its stop hook or its watchdog."
        yield Finding(
            FAILED, f"{cause} Undo that with `sudo systemctl edit accessd`, or reinstall."
        )


def _lacks_watchdog(unit: Mapping[str, str]) -> bool:
    """Until a unit has run, systemd says `infinity` whatever is set."""
    limit = unit["WatchdogUSec"]
    return limit == "0" or (limit == "infinity" and unit["ActiveState"] == "active")
