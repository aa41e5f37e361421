"""Setting a door up and running it."""

import shlex
from pathlib import Path

import click

from accessd.cli.common import (
    PATH,
    Command,
    config_option,
    json_option,
    report,
    required_config_path,
)


@click.command(cls=Command)
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--engine",
    type=click.Choice(["onnx", "eigenfaces"], case_sensitive=False),
    default="onnx",
    show_default=True,
    help="eigenfaces needs no download, and is far weaker.",
)
@click.option("--hub", is_flag=True, help="For the hub of several doors.")
@json_option
def init(folder: Path, engine: str, hub: bool, as_json: bool) -> None:
    """Write DIR/accessd.yaml for a simulated door, or for a hub."""
    from accessd.admin import setup

    file = setup.init(folder, engine, hub=hub)
    accessd = f"accessd -c {shlex.quote(str(file))}"
    enroll = f'{accessd} enroll ID PHOTO --name NAME --consent "how it was given"'
    onnx, eigenfaces = ["accessd models fetch", enroll], [enroll, f"{accessd} train eigenfaces"]
    steps = [*(onnx if engine == "onnx" else eigenfaces), f"{accessd} run"]
    if hub:
        steps = [f"name the broker in {file}", f"{accessd} hub", f"{accessd} doors add DOOR"]
    report(as_json, {"config": str(file)}, "\n  ".join([f"Wrote {file}. Next:", *steps]))


@click.command(cls=Command)
@config_option
def run() -> None:
    """Watch the camera and work the door, until stopped. SIGHUP reloads the settings."""
    from accessd.config.loading import load
    from accessd.daemon import logs
    from accessd.daemon.service import Service

    path = required_config_path().absolute()
    with logs.in_the_background():
        Service(lambda: load(path)).run(logs.Observer())


@click.command(cls=Command)
@config_option
def relock() -> None:
    """Put the relay to rest after the daemon was killed.

    A Pi keeps a pin's level when its program dies. The systemd unit runs this after every stop.
    """
    from accessd.daemon.relock import relock

    relock(required_config_path())
