"""`bench`: the door's speed on this machine."""

from dataclasses import asdict

import click

from accessd.cli.common import (
    Command,
    config_option,
    config_path,
    counted,
    json_option,
    load_settings,
    note,
    report,
    table,
)
from accessd.core.people import MAX_PEOPLE

DEFAULT_PEOPLE = 100
STAGES = {
    "watch": "see whether the picture has changed, ten times a second",
    "search": "find the faces, if it has",
    "follow": "take a close look at the nearest",
    "gates": "align it, and check its quality",
    "embed": "turn it into a vector",
    "match": "search the gallery",
    "liveness": "check a frame that matched for being a print",
}


@click.command(cls=Command)
@click.option(
    "--people",
    type=click.IntRange(1, MAX_PEOPLE),
    metavar="N",
    help=f"As if this many were enrolled. [default: the door's own, or {DEFAULT_PEOPLE}]",
)
@config_option
@json_option
def bench(people: int | None, as_json: bool) -> None:
    """Time each stage of a decision on this machine, and the wait for an unlock.

    With settings, it uses that door's engine, picture size and threads. It needs no camera and no
    photo, and the door may be running.
    """
    from accessd.config.settings import CameraSettings
    from accessd.evaluation.rig import Rig
    from accessd.evaluation.timing import time_stages
    from accessd.recognition.approach import EARLY_FRAMES, FRAMES_PER_JUDGEMENT
    from accessd.store import faces
    from accessd.store.database import Database

    if config_path():
        settings = load_settings()
        rig, camera = Rig.of_door(settings), settings.camera
        with Database.of(settings) as db:
            people = people or len(faces.counts(db))
    else:
        rig, camera = Rig.built_in(), CameraSettings(source="0")
    people, threads = people or DEFAULT_PEOPLE, rig.settings.threads
    note("Timing each stage.")  # a moving bar would be timed too
    stages = time_stages(rig, camera.width, camera.height, people)
    clear_s, usual_s = map(stages.to_unlock_s, (EARLY_FRAMES, FRAMES_PER_JUDGEMENT))
    forms = {model.name: form for model, form in rig.runtime.forms.items()}
    times_ms = {stage: round(seconds * 1000, 3) for stage, seconds in asdict(stages).items()}
    record = {
        "width": camera.width,
        "height": camera.height,
        "people": people,
        "threads": threads,
        "forms": forms,
        **{f"{stage}_ms": ms for stage, ms in times_ms.items()},
        "unlock_s": round(clear_s, 3),
        "unlock_weak_match_s": round(usual_s, 3),
    }
    rows = [
        [stage, f"{ms:7.2f} ms" if ms else "off".rjust(10), STAGES[stage]]
        for stage, ms in times_ms.items()
    ]
    size = f"{camera.width}x{camera.height}"
    lines = [
        f"{size} pixels, {people:,} enrolled, {counted(threads, 'thread')}.",
        *([f"Forms chosen here: {', '.join(map(' '.join, forms.items()))}."] if forms else []),
        "",
        *table(rows),
        "",
        f"From a usable face to the unlock, expect {clear_s:.2f} s for a clear match, and "
        f"{usual_s:.2f} s for a weak one.",
        "That includes a moment of standing, and leaves out the camera's own delay.",
    ]
    report(as_json, record, "\n".join(lines))
