"""Which photos are fit to enrol from, and why the others are not."""

import hashlib
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from accessd.core.errors import AccessdError
from accessd.core.events import Reason
from accessd.recognition import quality, stills, templates
from accessd.recognition.gallery import mean_template
from accessd.vision import crops, geometry, photos
from accessd.vision.faces import Detector, Embedder, Face, Floats, Image

PREVIEW_FROM_BYTES = 200_000
AMPLE_WIDTH_PX = 130
ADVICE = quality.ADVICE | {
    Reason.SEVERAL_FACES: "There are two or more faces of similar size. Crop it to one person.",
    Reason.DIFFERENT_PERSON: "The face does not match this ID's other photos. Check whose it is.",
}


@dataclass(frozen=True)
class Upload:
    """A photo that is in no file."""

    name: str
    content: bytes


Source = Path | Upload


@dataclass(frozen=True, eq=False)
class Portrait:
    file: str
    sha256: str
    crop: bytes
    vector: Floats | None  # None while the eigenfaces are untrained


@dataclass(frozen=True)
class Refusal:
    file: str
    reason: Reason
    message: str

    @classmethod
    def of(cls, file: str, reason: Reason) -> "Refusal":
        return cls(file, reason, ADVICE[reason])


class Examined(NamedTuple):
    portraits: list[Portrait]
    refusals: list[Refusal]


def examine(
    sources: Iterable[Source],
    detector: Detector,
    embedder: Embedder | None,
    known: Container[str] = (),
) -> Examined:
    """Files whose SHA-256 is known, or repeats, are passed over without being decoded."""
    portraits: dict[str, Portrait] = {}
    refusals = []
    for source in sources:
        file = source.name if isinstance(source, Upload) else str(source)
        try:
            content = source.content if isinstance(source, Upload) else photos.read(source)
            digest = hashlib.sha256(content).hexdigest()
            if digest in known or digest in portraits:
                continue
            found = _portrait(content, detector, embedder)
        except AccessdError as error:
            refusals.append(Refusal(file, Reason.UNREADABLE, str(error)))
            continue
        if isinstance(found, Reason):
            refusals.append(Refusal.of(file, found))
        else:
            portraits[digest] = Portrait(file, digest, *found)
    return Examined(list(portraits.values()), refusals)


def _portrait(
    content: bytes, detector: Detector, embedder: Embedder | None
) -> tuple[bytes, Floats | None] | Reason:
    image, faces = _with_faces(content, detector)
    if flaw := stills.enrolment_flaw(faces):
        return flaw
    if embedder is None:
        aligned = quality.aligned_or_flaw(image, faces[0])
        return aligned if isinstance(aligned, Reason) else (crops.encode(image, faces[0]), None)
    vector = quality.vector_or_flaw(image, faces[0], embedder)
    if isinstance(vector, Reason):
        return vector
    vector = templates.to_enrol(geometry.align(image, faces[0]), embedder, vector)
    return crops.encode(image, faces[0]), vector


def _with_faces(content: bytes, detector: Detector) -> tuple[Image, list[Face]]:
    """Most large photos are close-ups, in which a preview has all the detail that is used."""
    if len(content) > PREVIEW_FROM_BYTES and (image := photos.preview(content)) is not None:
        faces = stills.prominent_faces(image, detector, every_rival=True)
        if faces and faces[0].width >= AMPLE_WIDTH_PX:
            return image, faces
    image = photos.decode(content)
    return image, stills.prominent_faces(image, detector, every_rival=True)


def strays(
    portraits: Sequence[Portrait], enrolled: list[Floats], least_similarity: float
) -> list[Portrait]:
    """Those that show someone else. A template made of two people would admit both."""
    vectors = np.array([portrait.vector for portrait in portraits])
    if enrolled:
        agrees = vectors @ mean_template(enrolled) >= least_similarity
    else:
        agreement = vectors @ vectors.T >= least_similarity
        agrees = agreement[agreement.sum(axis=1).argmax()]
        agrees &= agrees.sum() > len(portraits) / 2  # with no majority, there is no telling
    return [portrait for portrait, fits in zip(portraits, agrees, strict=True) if not fits]
