"""`doctor` and `boot`: getting a real door right."""

import difflib
import os
import shutil
import sys
import termios
import textwrap
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from accessd.cli.common import (
    PATH,
    Command,
    config_option,
    counted,
    json_option,
    load_settings,
    note,
    open_desk,
    printable,
    report,
    required_config_path,
)
from accessd.core.errors import AccessdError

if TYPE_CHECKING:
    from accessd.doctor.findings import Finding

PICTURES = (".jpg", ".jpeg", ".png")
INDENT = 22


@click.command(cls=Command)
@click.argument("checks", metavar="[CHECK]...", nargs=-1, type=str.lower)
@click.option("--wiring", is_flag=True, help="Walk through each output and input, at the door.")
@click.option(
    "--picture", type=PATH, metavar="FILE", help="Save what the camera sees, to aim it by."
)
@config_option
@json_option
def doctor(checks: tuple[str, ...], wiring: bool, picture: Path | None, as_json: bool) -> None:
    """Check the door, running or not, and name the fix for each failure.

    The checks are settings, service, disk, database, models, camera, pins, readers, relay, clock,
    broker, site, power and heat. Stand in front of the camera meanwhile, if you can. With --wiring,
    a CHECK is a part, as in `accessd doctor --wiring contact`.
    """
    from accessd.doctor.examination import CHECKS, examine
    from accessd.doctor.wiring import walk

    if unknown := [name for name in checks if name not in CHECKS and not wiring]:
        raise click.UsageError(f"There is no check {unknown[0]}. They are {', '.join(CHECKS)}.")
    if wiring and picture:
        raise click.UsageError("Give --wiring or --picture, not both.")
    if picture and picture.suffix.lower() not in PICTURES:
        raise click.UsageError("Give --picture a name that ends in .jpg or .png.")
    if wiring:
        with closing(walk(required_config_path(), open_desk(), _Terminal(), checks)) as findings:
            _report(findings, as_json)
    else:
        wanted = (*checks, "camera") if checks and picture else checks
        _report(examine(required_config_path(), wanted, picture), as_json)


def _report(findings: "Iterable[tuple[str, Finding]]", as_json: bool) -> None:
    failed = []
    for check, (result, message) in findings:
        if result == "failed":
            failed.append(check)
        label = f"{result.upper() if result == 'failed' else result:8} {check}".ljust(INDENT)
        record = {"check": check, "result": result, "message": message}
        report(as_json, record, label + f"\n{'':{INDENT}}".join(_lines(message)))
    if failed:
        where = ", ".join(dict.fromkeys(failed))
        raise AccessdError(f"{counted(len(failed), 'fault')} to mend, as above: {where}.")


def _lines(message: str) -> list[str]:
    if not sys.stdout.isatty():
        return message.splitlines()
    width = max(shutil.get_terminal_size().columns - INDENT, 40)
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return [part for line in message.splitlines() for part in wrapper.wrap(line)]


class _Terminal:
    def tell(self, words: str) -> None:
        note(words)

    def wait(self, words: str) -> None:
        click.prompt(words, "", show_default=False, prompt_suffix=" ", err=True)

    def ask(self, question: str) -> bool:
        if sys.stdin.isatty():  # a key pressed during a pulse is no answer
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
        return click.confirm(question, default=None, err=True)


@click.command(cls=Command)
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@config_option
def boot(yes: bool) -> None:
    """Show the boot settings that keep the relay at rest, and write them if you agree.

    Run it again whenever an output's pin or level changes.
    """
    from accessd.hardware import boot

    hardware = load_settings().hardware
    if hardware.simulated:
        click.echo("A simulated door needs no boot settings.")
        return
    if not (changes := boot.changes(hardware)):
        click.echo("The boot settings are in place.")
        return
    for path, text in changes.items():
        old, new = boot.read(path).splitlines(), text.splitlines()
        lines = difflib.unified_diff(old, new, str(path), str(path), lineterm="", n=1)
        click.echo(printable("\n".join(lines)))
    if not os.access(boot.CONFIG, os.W_OK):
        raise AccessdError("Nothing was changed. To write these, run it with sudo.")
    if not yes and not (sys.stdin.isatty() and click.confirm("Write these changes?", default=True)):
        raise AccessdError(
            "The boot settings were not changed. `sudo accessd boot --yes` writes these."
        )
    for path, text in changes.items():
        boot.write(path, text)
    click.echo("Written. They are in force after a reboot.")
