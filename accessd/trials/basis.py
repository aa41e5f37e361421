"""Fitting eigenfaces, and the projection that makes one person's photos alike."""

import cv2
import numpy as np

from accessd.trials import triplets
from accessd.vision.eigenfaces import SIZE_PX, Eigenfaces
from accessd.vision.faces import Floats, Ints, unit

COMPONENTS = 120
# Each face gets shaken copies: up to so many, and fewer where that would pass so many in all.
COPIES, ALL_COPIES = 6, 3000
# About as much as the cascade's alignment errs.
SHAKE_PX, SHAKE_DEGREES, SHAKE_SCALE = 1.0, 3.0, 0.04
# Unweighted, the first few components decide everything. Fully whitened, the last ones' noise does.
WHITENING = 0.5
# How one person's photos differ is known only roughly, so it is whitened only in part.
SHRINKAGE = 0.6


def fit(faces: Floats, owner: Ints, *, triplet: bool = False) -> Eigenfaces:
    """On normalised faces, one in each row."""
    chance = np.random.default_rng(0)
    copies = min(COPIES, ALL_COPIES // len(faces))
    faces = np.vstack(
        [faces, *(_shaken(faces, chance, mirrored=n % 2 == 0) for n in range(copies))]
    )
    owner, mean = np.tile(np.unique(owner, return_inverse=True)[1], copies + 1), faces.mean(axis=0)
    components, spread = _principal(faces - mean, chance)
    weights = (spread / spread[0]) ** -WHITENING
    vectors = unit((faces - mean) @ components.T * weights)
    projection = _calming(vectors, owner)
    if triplet:
        projection = projection @ triplets.learn(unit(vectors @ projection), owner, chance)
    return Eigenfaces(mean, components, (weights[:, None] * projection).astype(np.float32))


def _shaken(faces: Floats, chance: np.random.Generator, *, mirrored: bool) -> Floats:
    middle, shaken = (np.array(SIZE_PX) - 1) / 2, np.empty_like(faces)
    for row, (turn, zoom, *shift) in enumerate(chance.normal(size=(len(faces), 4))):
        matrix = cv2.getRotationMatrix2D(
            middle.tolist(), turn * SHAKE_DEGREES, 1 + zoom * SHAKE_SCALE
        )
        matrix[:, 2] = matrix[:, 2] + np.multiply(shift, SHAKE_PX)
        face = faces[row].reshape(SIZE_PX[::-1])[:, :: -1 if mirrored else 1]
        shaken[row] = cv2.warpAffine(face, matrix, SIZE_PX, borderMode=cv2.BORDER_REFLECT).ravel()
    return unit(shaken - shaken.mean(axis=1, keepdims=True))


def _principal(centred: Floats, chance: np.random.Generator) -> tuple[Floats, Floats]:
    """The leading components and the spread along each, by Halko's randomised method.

    Finding all of them, to keep a few, would take ten times as long.
    """
    span = chance.standard_normal((centred.shape[1], COMPONENTS + 20), np.float32)
    for _ in range(2):
        span = np.linalg.qr(centred.T @ (centred @ span))[0]
    variances, mixes = np.linalg.eigh(np.cov((centred @ span).T))
    top = np.flatnonzero(variances > variances[-1] * 1e-4)[::-1][:COMPONENTS]
    return (mixes[:, top].T @ span.T).astype(np.float32), np.sqrt(variances[top])


def _calming(vectors: Floats, owner: Ints) -> Floats:
    """A matrix that plays down the directions in which one person's photos differ."""
    sums = np.zeros((owner.max() + 1, vectors.shape[1]), np.float32)
    np.add.at(sums, owner, vectors)
    own_mean = (sums / np.bincount(owner)[:, None])[owner]
    within, directions = np.linalg.eigh(np.cov((vectors - own_mean).T))
    return np.asarray(directions * (within / within.mean() + SHRINKAGE) ** -0.5, np.float32)
