"""`doctor`: the checks, and the wiring test."""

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
    note,
    open_desk,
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
