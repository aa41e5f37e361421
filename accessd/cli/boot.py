"""`boot`: the settings that keep the relay at rest while the Pi starts."""

import difflib
import os
import sys

import click

from accessd.cli.common import Command, config_option, load_settings, printable, yes_option
from accessd.core.errors import AccessdError


@click.command(cls=Command)
@yes_option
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
