"""Enrolled faces as one embedder's vectors."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from accessd.core.errors import AccessdError
from accessd.recognition import stills
from accessd.store import faces
from accessd.store.database import Database
from accessd.vision import crops, geometry, workers
from accessd.vision.faces import Detector, Embedder, Floats, Image, unit

STORED_AS = "<f4"


def to_enrol(aligned: Image, embedder: Embedder, vector: Floats | None = None) -> Floats:
    """A face's vector, steadied by its mirror image's. Give `vector` if it is at hand."""
    vector = embedder.embed(aligned).vector if vector is None else vector
    if not embedder.knows_mirror_images:
        return vector
    return unit(vector + embedder.embed(np.ascontiguousarray(aligned[:, ::-1])).vector)


def save(db: Database, face_key: int, embedder: Embedder, vector: Floats) -> None:
    faces.set_template(db, face_key, embedder.name, vector.astype(STORED_AS).tobytes())


def of_person(db: Database, person_key: int, embedder: Embedder) -> list[Floats]:
    return [np.frombuffer(each, STORED_AS) for each in faces.vectors(db, person_key, embedder.name)]


def realigned(crop: Image, detector: Detector) -> Image:
    """It may have been cut by the cascade, whose guess at the landmarks costs a network dearly."""
    found = stills.prominent_faces(crop, detector) if detector.finds_landmarks else []
    return geometry.align(crop, found[0]) if found else crops.aligned(crop)


def embed_crops(
    db: Database,
    face_keys: Sequence[int],
    detector: Detector,
    embedder: Embedder,
    progress: Callable[[Sequence[int]], Iterable[int]],
) -> dict[int, Floats]:
    """Nothing is saved, so that the caller can save them all or none."""

    def embed(job: tuple[int, str, bytes]) -> tuple[int, Floats]:
        key, owner, content = job
        if (crop := crops.decode(content)) is None:
            raise AccessdError(
                f"A stored face of {owner} is damaged, so nobody was embedded anew. Remove it with "
                "`accessd people withdraw`, and enrol them again."
            )
        return key, to_enrol(realigned(crop, detector), embedder)

    jobs = ((key, *stored) for key in progress(face_keys) if (stored := faces.crop(db, key)))
    return dict(workers.in_order(embed, jobs))


def save_all(db: Database, vectors: dict[int, Floats], embedder: Embedder) -> None:
    with db.transaction():
        for key, vector in vectors.items():
            save(db, key, embedder, vector)
            faces.touch_owner(db, key)  # so that a hub sends it out
