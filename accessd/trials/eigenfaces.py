"""Training eigenfaces, and finding out how strangers score against them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from accessd.core.errors import AccessdError
from accessd.recognition.calibration import Calibration
from accessd.recognition.gallery import MIN_TO_NORMALISE
from accessd.trials.basis import fit
from accessd.trials.calibrating import MIN_PEOPLE, Fold, fit_table
from accessd.trials.crowd import Crowd
from accessd.vision.eigenfaces import Eigenfaces, normalised
from accessd.vision.faces import Image, Ints

FOLDS = 5
TRIES = 60_000
# Photos chosen to train on need not be like the door's, and then only a loose rate holds.
STRICTEST_RATE = 0.01
# In the folds, most of the staff were trained on. Staff enrolled later are as new to the basis as
# any stranger, and so more like them.
NEW_STAFF_FACTOR = 2


def train(
    people: Sequence[Sequence[Image]], *, triplet: bool = False
) -> tuple[Eigenfaces, Calibration]:
    """Each person is some aligned faces.

    A basis flatters the faces that it was fitted to, so both its limits come from bases fitted
    without the people who then play the strangers.
    """
    if len(people) < MIN_PEOPLE:
        raise AccessdError(
            f"Training needs usable photos of at least {MIN_PEOPLE} people, and does well with "
            f"30; there are {len(people)}. Enrol more, or name a folder with a folder per person."
        )
    pixels = np.array([normalised(face) for faces in people for face in faces])
    owner = np.repeat(np.arange(len(people)), [len(faces) for faces in people])
    names, all_of_them = [""] * len(people), np.ones(len(pixels), bool)
    folds, distances = [], []
    for fold in range(min(FOLDS, len(people))):
        left_out = owner % FOLDS == fold
        basis = fit(pixels[~left_out], owner[~left_out], triplet=triplet)
        probes = basis.project(pixels)
        crowd = Crowd(names, owner, all_of_them, all_of_them, probes, probes)
        folds.append(Fold(crowd, crowd.everyone, np.unique(owner[left_out])))
        distances.append(basis.distance(pixels[left_out]))
    # The fewer people, the less they show of how far from face space a real face can lie.
    max_distance = float(np.quantile(np.concatenate(distances), 0.99)) * (1 + len(people) ** -0.5)
    calibration = fit_table([folds], small=MIN_TO_NORMALISE, effort=TRIES)
    rates = [rate * NEW_STAFF_FACTOR for rate in calibration.rates]
    return (
        replace(fit(pixels, owner, triplet=triplet), max_distance=max_distance),
        replace(calibration, rates=rates, strictest=STRICTEST_RATE, different_people=None),
    )


def through_basis(crowd: Crowd, trained_on: Ints) -> Crowd:
    """A crowd of normalised faces, as a basis fitted on those of its photos sees it."""
    vectors = fit(crowd.probes[trained_on], crowd.owner[trained_on]).project(crowd.probes)
    return replace(crowd, probes=vectors, enrolments=vectors)
