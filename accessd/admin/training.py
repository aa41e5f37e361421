"""`train eigenfaces`: gathering the faces, and storing the basis for the door to pick up."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from accessd.admin import portraits
from accessd.admin.desk import Desk
from accessd.core.errors import AccessdError
from accessd.core.events import EventType
from accessd.recognition import templates
from accessd.recognition.engine import detector_for
from accessd.store import engines, erasures, faces, people
from accessd.trials import eigenfaces
from accessd.trials.survey import Progress, quietly
from accessd.vision import crops
from accessd.vision.albums import read_album

# So few components gain little from more.
MAX_PEOPLE = 300
MAX_FACES = 1500


@dataclass(frozen=True)
class Training:
    people: int
    faces: int
    components: int
    enrolled: int
    strictest_rate: float | None  # for those now enrolled
    message: str


def train_eigenfaces(
    desk: Desk, folder: Path | None, progress: Progress = quietly, *, triplet: bool = False
) -> Training:
    desk.check_editable()
    recognition = desk.settings.recognition
    if recognition.engine != "eigenfaces":
        raise AccessdError("This door uses ONNX. Set `engine: eigenfaces` under recognition first.")
    enrolled = people.everyone(desk.db)
    detector = detector_for(desk.settings)
    if folder:
        albums = _capped([files for files in read_album(folder).people.values() if files])
        examined = (portraits.examine(f, detector, None)[0] for f in progress(albums, "Reading"))
        sources = [[(each.sha256, each.crop) for each in found] for found in examined]
    else:
        stored = (faces.of_person(desk.db, person.key) for person in enrolled)
        albums = _capped(list(islice(filter(None, stored), MAX_PEOPLE)))
        sources = [[(each.photo_sha256, each.crop) for each in found] for found in albums]
    decoded = ([crops.decode(crop) for _, crop in each] for each in sources if each)
    samples = [
        [templates.realigned(c, detector) for c in each if c is not None] for each in decoded
    ]
    samples = list(filter(None, samples))  # a door that was paired has faces with no crop
    digests = [digest for each in sources for digest, _ in each]
    basis, calibration = eigenfaces.train(samples, triplet=triplet)
    again = " Any earlier calibration is replaced." if engines.basis(desk.db) else ""
    keys = faces.unembedded(desk.db, "")
    vectors = templates.embed_crops(
        desk.db, keys, detector, basis, lambda keys: progress(keys, "Projecting")
    )
    with desk.db.transaction():
        engines.replace_basis(desk.db, basis.name, basis.to_bytes(), digests)
        content = calibration.to_json()
        engines.replace_calibration(desk.db, recognition.detector_name, basis.name, content)
        templates.save_all(desk.db, vectors, basis)
        erasures.note_traces(desk.db)  # of the old basis, which may have learnt someone erased
        desk.record(EventType.ENGINE_TRAINED, None, {"people": len(samples)})
    erasures.clear_traces(desk.db)
    size = len(enrolled)
    support = calibration.strictest_rate(size), calibration.support_in_words(size) + again
    return Training(len(samples), len(digests), len(basis.components), size, *support)


def _capped(albums: list[list[Any]]) -> list[list[Any]]:
    albums = albums[:MAX_PEOPLE]
    return [album[: MAX_FACES // len(albums)] for album in albums]
