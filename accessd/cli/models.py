"""`models fetch`, `train eigenfaces` and `calibrate`: getting an engine ready."""

from dataclasses import asdict
from pathlib import Path

import click

from accessd.cli.common import (
    PATH,
    Command,
    config_option,
    config_path,
    groups_option,
    json_option,
    load_settings,
    no_cache_option,
    open_desk,
    progress,
    report,
)


@click.group()
def models() -> None:
    """Get the ONNX models."""


@models.command(cls=Command)
@config_option
@json_option
def fetch(as_json: bool) -> None:
    """Download the models (14 MB) from Hugging Face, and check them.

    They go to $ACCESSD_MODELS, or recognition.models_dir, or ~/.local/share/accessd/models.
    Files that are there and whole are kept.
    """
    from accessd.config.settings import RecognitionSettings
    from accessd.vision import models

    recognition = load_settings().recognition if config_path() else RecognitionSettings()
    folder = recognition.models_folder
    for model in models.ALL:
        present = models.is_at_hand(model, folder)
        if not present:
            models.fetch(model, folder)
        record = {
            "file": str(folder / model.filename),
            "result": "present" if present else "fetched",
        }
        report(as_json, record, f"{record['file']}: {record['result']}, checksum correct")


@click.group()
def train() -> None:
    """Train the engine that needs no download."""


@train.command(cls=Command)
@click.argument("folder", metavar="[DIR]", type=PATH, required=False)
@config_option
@json_option
def eigenfaces(folder: Path | None, as_json: bool) -> None:
    """Train on DIR, a folder of photos per person, or else on the enrolled faces.

    Do it once: whoever is enrolled later is only projected onto the result.
    """
    from accessd.admin.training import train_eigenfaces

    done = train_eigenfaces(open_desk(), folder, progress)
    words = (
        f"Trained {done.components} eigenfaces on {done.faces:,} faces of {done.people} people.\n"
        f"{done.message}"
    )
    report(as_json, asdict(done), words)


@click.command(cls=Command)
@click.argument("folder", metavar="DIR", type=PATH)
@groups_option
@no_cache_option
@config_option
@json_option
def calibrate(folder: Path, groups: Path | None, no_cache: bool, as_json: bool) -> None:
    """Find the thresholds for eigenfaces or your own model.

    DIR holds a folder of photos per person, as like the door's own pictures as you can get. With
    --groups, the rate is made to hold within each group too. If DIR has too few people for the
    stranger rate in the settings, nothing is changed.
    """
    from accessd.admin.calibration import calibrate

    done = calibrate(open_desk(), folder, groups, progress, cached=not no_cache)
    one, other, score = done.closest_strangers
    words = (
        f"Calibrated on {done.photos:,} photos of {done.people:,} people "
        f"({done.distinct_pairs:,} distinct pairs).\n"
        f"With {done.enrolled:,} enrolled, the threshold is {done.threshold:.3f}. "
        f"The stranger rate holds for up to {done.most_enrolled:,} enrolled.\n"
        f"The closest strangers are {one} and {other}, at {score:.3f}. If their folders show one "
        "person, the threshold is needlessly high: correct that, and calibrate again.\n"
        "`accessd evaluate` on other people shows how many of the staff it will miss."
    )
    report(as_json, asdict(done), words)
