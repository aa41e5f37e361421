"""`models fetch` and `train eigenfaces`: getting an engine ready."""

from dataclasses import asdict
from pathlib import Path

import click

from accessd.cli.common import (
    PATH,
    Command,
    config_option,
    config_path,
    json_option,
    load_settings,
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
    from accessd.recognition.calibration import support_in_words

    done = train_eigenfaces(open_desk(), folder, progress)
    words = (
        f"Trained {done.components} eigenfaces on {done.faces:,} faces of {done.people} people.\n"
        f"{support_in_words(done.enrolled, done.strictest_rate)}"
    )
    report(as_json, asdict(done), words)
