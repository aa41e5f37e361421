"""`demo`."""

import sys

import click

from accessd.cli.common import Command, json_option, report


@click.command(cls=Command)
@click.option("--camera", metavar="SOURCE", help="Enrol and try your own face: 0 is a webcam.")
@json_option
def demo(camera: str | None, as_json: bool) -> None:
    """Run a whole door on this machine, with no hardware.

    In a terminal it stays open on the dashboard. Everything that it stores is deleted when it ends.
    """
    from accessd.demo import mirror, workday

    def say(words: str, record: dict[str, object] | None = None) -> None:
        if not as_json or record:
            report(as_json, record or {}, words)
        else:
            click.echo(words, err=True)

    if camera is not None:
        interactive = sys.stdin.isatty()
        if interactive:
            click.confirm(mirror.CONSENT_QUESTION, abort=True, err=True)
        mirror.run(camera, say, interactive=interactive)
    elif not workday.run(say, stay_open=sys.stdin.isatty() and sys.stdout.isatty() and not as_json):
        raise SystemExit(1)
