"""`train eigenfaces`: gathering the faces, and storing the basis for the door to pick up."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from accessd.admin import portraits
from accessd.admin.desk import Desk
from accessd.admin.folders import read_album
from accessd.core.errors import AccessdError
from accessd.core.events import EventType
from accessd.recognition import templates, training
from accessd.recognition.engine import open_detector
from accessd.store import faces, people
from accessd.vision import crops, eigenfaces

# Training time grows with the cube of the faces, and 80 components gain little from more.
MAX_PEOPLE = 300
MAX_FACES = 1500

Progress = Callable[[Sequence[Any], str], Iterable[Any]]


@dataclass(frozen=True)
class Training:
    people: int
    faces: int
    components: int
    enrolled: int
    strictest_rate: float | None  # for those now enrolled


def train_eigenfaces(
    desk: Desk, folder: Path | None, progress: Progress = lambda items, _: items
) -> Training:
    recognition = desk.settings.recognition
    if recognition.engine != "eigenfaces":
        raise AccessdError("This door uses ONNX. Set `engine: eigenfaces` under recognition first.")
    enrolled = people.everyone(desk.db)
    if folder:
        detector = open_detector(desk.settings)
        albums = _capped([files for files in read_album(folder).people.values() if files])
        examined = (portraits.examine(f, detector, None)[0] for f in progress(albums, "Reading"))
        sources = [[portrait.crop for portrait in found] for found in examined]
    else:
        stored = (faces.crops(desk.db, person.key) for person in enrolled[:MAX_PEOPLE])
        sources = _capped([list(each.values()) for each in stored])
    samples = [
        np.array([eigenfaces.normalised(crops.aligned(crop)) for crop in each])
        for each in sources
        if each
    ]
    basis, tail = training.train(samples, recognition.detector_name)
    with desk.db.transaction():
        faces.replace_basis(desk.db, basis.name, basis.to_bytes(), json.dumps(asdict(tail)))
        desk.record(EventType.ENGINE_TRAINED, None, {"people": len(samples)})
    for person in progress(enrolled, "Projecting"):
        templates.of_person(desk.db, person.key, basis)
    strictest_rate = tail.strictest_rate(len(enrolled))
    used = sum(map(len, samples))
    return Training(len(samples), used, len(basis.components), len(enrolled), strictest_rate)


def _capped(albums: list[list[Any]]) -> list[list[Any]]:
    albums = albums[:MAX_PEOPLE]
    return [album[: MAX_FACES // len(albums)] for album in albums]
