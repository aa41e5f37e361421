"""`identify` and `replay`: the door's recognition, tried on files."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from accessd.cli.common import (
    PATH,
    Command,
    config_option,
    json_option,
    note,
    open_desk,
    report,
    waiting,
)
from accessd.cli.events import report_event
from accessd.core.events import Reason

if TYPE_CHECKING:
    from accessd.admin.desk import Desk
    from accessd.recognition.pipeline import Pipeline


@click.command(cls=Command)
@click.argument("photos", metavar="PHOTO...", nargs=-1, required=True, type=PATH)
@config_option
@json_option
def identify(photos: tuple[Path, ...], as_json: bool) -> None:
    """Say who the door takes each photo for.

    The door's gates and threshold apply, but not its liveness check. Nothing is logged.
    """
    from accessd.evaluation.identify import Identifier

    desk, unreadable = open_desk(), False
    identifier = Identifier(desk.settings.rules(), desk.db, _pipeline(desk), desk.now())
    for file in photos:
        found = identifier.identify_file(file)
        evidence, person = found.evidence, found.person
        record = {
            "file": str(file),
            "person": person and person.id,
            "name": person and person.name,
            "reason": evidence.reason,
            **dict.fromkeys(("score", "threshold", "similarity")),
            **evidence.detail(),
            "faces": found.faces,
            "message": found.message,
        }
        words = [f"{file}:", person.id if person else "nobody", f"({evidence.reason})"]
        if evidence.score is not None:
            words.append(f"score {evidence.score:.2f}, threshold {evidence.threshold:.2f}")
        report(as_json, record, " ".join(words))
        if found.message:
            note(f"{file}: {found.message}")
        unreadable |= evidence.reason is Reason.UNREADABLE
    if unreadable:
        raise SystemExit(1)


@click.command(cls=Command)
@click.argument("source", type=PATH)
@config_option
@json_option
def replay(source: Path, as_json: bool) -> None:
    """Print the door's decisions on a video or a folder of frames.

    It runs on the recording's own clock, and touches neither the relay nor the log.
    """
    from accessd.evaluation.replay import replay

    desk, quiet = open_desk(), True
    zone = desk.settings.calendar.zone
    with waiting("Playing"):
        for event in replay(source, desk.settings, desk.db, _pipeline(desk), desk.now()):
            report_event(event, as_json, zone)
            quiet = False
    if quiet:
        recognition = desk.settings.recognition
        note(
            f"Nobody approached: no face was {recognition.close:.0%} of the picture wide "
            "(recognition.close), in the zone and turned to the camera."
        )


def _pipeline(desk: "Desk") -> "Pipeline":
    from accessd.recognition.pipeline import Pipeline

    pipeline = Pipeline(desk.settings, desk.db)
    if shortfall := pipeline.shortfall():
        note(shortfall)
    return pipeline
