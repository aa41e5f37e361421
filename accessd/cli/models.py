"""`models fetch`, `train eigenfaces` and `calibrate`: getting an engine ready."""

from dataclasses import asdict
from pathlib import Path

import click

from accessd.cli.common import (
    PATH,
    Command,
    Group,
    config_option,
    config_path,
    counted,
    groups_option,
    json_option,
    load_settings,
    no_cache_option,
    note,
    open_desk,
    progress,
    report,
)


@click.group(cls=Group)
def models() -> None:
    """Get the ONNX models."""


@models.command()
@click.option("--from", "source", type=PATH, metavar="DIR", help="Copy them from this folder.")
@config_option
@json_option
def fetch(source: Path | None, as_json: bool) -> None:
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
            models.fetch(model, folder, source)
        record = {
            "file": str(folder / model.filename),
            "result": "present" if present else "fetched",
        }
        report(as_json, record, f"{record['file']}: {record['result']}, checksum correct")


@click.group(cls=Group)
def train() -> None:
    """Train the engine that needs no download."""


@train.command()
@click.argument("folder", metavar="[DIR]", type=PATH, required=False)
@click.option("--triplet", is_flag=True, help="Also learn a projection with triplet loss.")
@config_option
@json_option
def eigenfaces(folder: Path | None, triplet: bool, as_json: bool) -> None:
    """Train on DIR, a folder of photos per person, or else on the enrolled faces.

    Do it once: whoever is enrolled later is only projected onto the result. Doing it again
    replaces any calibration.
    """
    from accessd.admin.training import train_eigenfaces

    done = train_eigenfaces(open_desk(), folder, progress, triplet=triplet)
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
    lines = [
        f"Calibrated on {done.photos:,} photos of {done.people:,} people "
        f"({done.distinct_pairs:,} distinct pairs).",
        f"With {done.enrolled:,} enrolled, the threshold is {done.threshold:.3f}.",
        f"The stranger rate holds for up to {done.most_enrolled:,} enrolled. With more, no face "
        f"opens the door. Above {done.largest_tried:,}, thresholds are extrapolated.",
    ]
    if done.fnir is not None:
        lines.append(
            f"Enrolled from one photo, these people would be missed in {done.fnir:.1%} of tries. "
            "Check with `accessd evaluate` on others."
        )
    report(as_json, asdict(done), "\n".join(lines))
    if done.small_groups:
        note(f"Too small to make the rate hold within them: {', '.join(done.small_groups)}.")


@click.command(cls=Command)
@config_option
@json_option
def reembed(as_json: bool) -> None:
    """Make everyone's templates for the engine in the settings, from their stored crops.

    Run it after changing the engine and before reloading the door, which goes on with the old one
    meanwhile. If it fails or is interrupted, nothing is saved.
    """
    from accessd.admin.reembedding import reembed

    embedder, count = reembed(open_desk(), progress)
    words = f"{counted(count, 'face')} embedded. Everyone has a template for {embedder}."
    report(as_json, {"embedder": embedder, "faces": count}, words)
