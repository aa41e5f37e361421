"""The cascade against YuNet, on photos of one person each. Nobody has marked the faces."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from accessd.core.errors import AccessdError
from accessd.recognition import quality, stills
from accessd.vision import geometry, photos
from accessd.vision.faces import Detector, Face, Image

MAX_PHOTOS = 2000  # they are timed one at a time
FRONTAL_TURN = 0.17  # about 15 degrees
ONE_SIDED = 1.5  # how much brighter one half of the face is than the other
DIM = 60
CONDITIONS = (
    "all",
    *("frontal", "turned", "far turned"),
    *("frontal, evenly lit", "frontal, lit from one side", "frontal, dim"),
    "pose and light unknown",
)


@dataclass(frozen=True)
class Look:
    """One detector's, at one photo."""

    file: Path
    conditions: Sequence[str]
    detector: str
    found: bool
    false: int
    ms: float


@dataclass(frozen=True)
class Tally:
    condition: str
    detector: str
    photos: int
    found: int
    false_detections: int
    median_ms: float


def some_of(files: Sequence[Path]) -> Sequence[Path]:
    return files[:: math.ceil(len(files) / MAX_PHOTOS)]


def looks(files: Iterable[Path], yunet: Detector, cascade: Detector) -> Iterator[Look]:
    """The subject is YuNet's largest face, or else the cascade's. Both see a bystander."""
    for file in files:
        with suppress(AccessdError):
            image = photos.decode(photos.read(file))
            (ours, _), (theirs, _) = timed = [_timed(image, each) for each in (yunet, cascade)]
            subject = sorted(ours or theirs, key=lambda face: -face.size)[:1]
            real = subject + [face for face in ours if _is_among(face, theirs)]
            conditions = ["all", *(_conditions(image, subject[0]) if ours else CONDITIONS[-1:])]
            for detector, (faces, ms) in zip((yunet, cascade), timed, strict=True):
                found = any(_is_among(face, subject) for face in faces)
                false = sum(not _is_among(face, real) for face in faces)
                yield Look(file, conditions, detector.name, found, false, ms)


def tallies(
    seen: Iterable[Look], conditions: Callable[[Look], Sequence[str]] = lambda look: look.conditions
) -> list[Tally]:
    groups = defaultdict[tuple[str, str], list[Look]](list)
    for look in seen:
        for condition in conditions(look):
            groups[condition, look.detector].append(look)
    order = {condition: place for place, condition in enumerate(CONDITIONS)}
    return [
        Tally(
            *key,
            len(each),
            sum(look.found for look in each),
            sum(look.false for look in each),
            round(float(np.median([look.ms for look in each])), 1),
        )
        for key, each in sorted(groups.items(), key=lambda g: (order.get(g[0][0], 99), g[0]))
    ]


def _timed(image: Image, detector: Detector) -> tuple[list[Face], float]:
    began_s = time.perf_counter()
    for share in stills.SEARCHES:
        rough = detector.find(image, max(image.shape[:2]) * share)
        refined = (detector.refine(image, face) for face in rough)
        if faces := [face for face in refined if face and quality.is_face(face)]:
            break
    return faces, (time.perf_counter() - began_s) * 1000


def _is_among(face: Face, others: Sequence[Face]) -> bool:
    return any(math.dist(face.centre, o.centre) < min(face.size, o.size) / 2 for o in others)


def _conditions(image: Image, face: Face) -> list[str]:
    """A turned face has a dark side in any light, so only a frontal one's light is judged."""
    if not quality.is_facing(face, FRONTAL_TURN):
        return ["turned" if quality.is_facing(face) else "far turned"]
    grey = quality.middle(geometry.align(image, face))
    darker, brighter = sorted(float(half.mean()) for half in np.hsplit(grey, 2))
    light = "lit from one side" if brighter > ONE_SIDED * darker else "evenly lit"
    return ["frontal", f"frontal, {'dim' if brighter < DIM else light}"]
