"""Enrolled faces as one embedder's vectors."""

import numpy as np

from accessd.store import faces
from accessd.store.database import Database
from accessd.vision import crops
from accessd.vision.faces import Embedder, Floats, Image, unit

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
    """Faces enrolled under another embedder are embedded from their crops, once."""
    stored = faces.of_person(db, person_key, embedder.name)
    vectors = {face.key: np.frombuffer(face.vector, STORED_AS) for face in stored if face.vector}
    if len(vectors) < len(stored):
        new = {
            key: to_enrol(crops.aligned(crop), embedder)
            for key, (_, crop) in faces.crops(db, person_key).items()
            if key not in vectors
        }
        with db.transaction():
            for key, vector in new.items():
                save(db, key, embedder, vector)
        vectors |= new
    return list(vectors.values())
