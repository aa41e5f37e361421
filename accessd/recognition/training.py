"""Training eigenfaces, and finding out how strangers score against them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from accessd.core.errors import AccessdError
from accessd.recognition.calibration import FittedTail
from accessd.recognition.gallery import mean_template
from accessd.vision.eigenfaces import Eigenfaces
from accessd.vision.faces import Floats

MIN_PEOPLE = 3
FOLDS = 5


def train(people: Sequence[Floats], detector: str) -> tuple[Eigenfaces, FittedTail]:
    """Each person is an array of normalised faces.

    A basis flatters the faces that it was fitted to, so both its limits come from bases fitted
    without the people who then play the strangers.
    """
    if len(people) < MIN_PEOPLE:
        raise AccessdError(
            f"Training needs usable photos of at least {MIN_PEOPLE} people, and does well with "
            f"30; there are {len(people)}. Enrol more, or name a folder with a folder per person."
        )
    similarities, distances = [], []
    for basis, strangers in _folds(people):
        projected = [[basis.project(face) for face in faces] for faces in people]
        vectors = [np.array([vector for vector, _ in faces]) for faces in projected]
        templates = np.array([mean_template(each) for each in vectors])
        for stranger in strangers:
            similarities.append((vectors[stranger] @ np.delete(templates, stranger, 0).T).ravel())
            distances += [distance for _, distance in projected[stranger]]
    z = np.arctanh(np.clip(np.concatenate(similarities), -0.999, 0.999))
    pairs = len(people) * (len(people) - 1) // 2
    # The fewer people, the less they show of how far from face space a real face can lie.
    max_distance = float(np.quantile(distances, 0.99)) * (1 + len(people) ** -0.5)
    basis = replace(Eigenfaces.fit(np.vstack(people)), max_distance=max_distance)
    return basis, FittedTail(detector, float(z.mean()), float(z.std()), pairs)


def _folds(people: Sequence[Floats]) -> Iterator[tuple[Eigenfaces, range]]:
    for fold in range(min(FOLDS, len(people))):
        strangers = range(fold, len(people), FOLDS)
        others = [faces for index, faces in enumerate(people) if index not in strangers]
        yield Eigenfaces.fit(np.vstack(others)), strangers
