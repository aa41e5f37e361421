"""A folder's photos through the door's own detector, gates and embedder."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from accessd.core.errors import AccessdError
from accessd.core.events import Reason
from accessd.recognition import quality, stills, templates
from accessd.recognition.engine import Engine
from accessd.trials.cache import Cache, Reading, cache_folder
from accessd.vision import geometry, photos, workers

MAX_PHOTOS = 200_000

Progress = Callable[[Sequence[Any], str], Iterable[Any]]


def quietly(items: Sequence[Any], _: str) -> Iterable[Any]:
    return items


@dataclass(frozen=True, eq=False)
class Photo:
    person: str
    file: Path
    sha256: str | None
    reading: Reading


def survey(
    album: Mapping[str, Sequence[Path]],
    engine: Engine,
    progress: Progress = quietly,
    *,
    cached: bool = True,
) -> list[Photo]:
    files = [(person, file) for person, theirs in album.items() for file in theirs]
    if len(files) > MAX_PHOTOS:
        raise AccessdError(f"That is over {MAX_PHOTOS:,} photos. Five for each person are enough.")
    cache = Cache(engine, cache_folder() if cached else None)

    def look_up(person: str, file: Path) -> Photo:
        try:
            content = photos.read(file)
            digest = hashlib.sha256(content).hexdigest()
            reading = cache.get(digest) or cache.put(digest, _read(content, engine))
        except AccessdError:
            return Photo(person, file, None, Reading(Reason.UNREADABLE))
        return Photo(person, file, digest, reading)

    try:
        return list(workers.in_order(lambda each: look_up(*each), progress(files, "Reading")))
    finally:
        cache.close()


def fair(surveyed: Sequence[Photo], engine: Engine) -> list[Photo]:
    """Without what would flatter the engine: copies of a photo, and people that it has learnt."""
    learnt = {photo.person for photo in surveyed if photo.sha256 in engine.trained_on}
    kept = {(p.person, p.sha256 or p.file): p for p in surveyed if p.person not in learnt}
    if not kept:
        raise AccessdError(
            "The eigenfaces were trained on these people, and would flatter them. "
            "Name a folder of other people."
        )
    return list(kept.values())


def _read(content: bytes, engine: Engine) -> Reading:
    image = photos.decode(content)
    if not (faces := stills.prominent_faces(image, engine.detector, every_rival=True)):
        return Reading(Reason.NO_FACE)
    aligned = geometry.align(image, faces[0])
    judged = quality.vector_or_flaw(image, faces[0], engine.embedder)
    flaw = judged if isinstance(judged, Reason) else None
    # Pairs are scored without the gates.
    probe = engine.embedder.embed(aligned).vector if isinstance(judged, Reason) else judged
    enrollable = not (flaw or stills.enrolment_flaw(faces))
    enrolment = templates.to_enrol(aligned, engine.embedder, probe)
    return Reading(flaw, enrollable, probe, enrolment)
