"""Learning a projection to unit vectors with triplet loss."""

import numpy as np

from accessd.vision.faces import Floats, Ints

MARGIN = 0.4  # in cosines
STEPS = 150
RATE, MOMENTUM = 0.01, 0.9
PEOPLE_PER_BATCH, BATCH = 32, 256


def learn(vectors: Floats, owner: Ints, chance: np.random.Generator) -> Floats:
    """By gradient descent, from the projection that changes nothing."""
    matrix = np.eye(vectors.shape[1], dtype=np.float32)
    velocity = np.zeros_like(matrix)
    for _ in range(STEPS):
        people = chance.permutation(owner.max() + 1)[:PEOPLE_PER_BATCH]
        batch = chance.permutation(np.flatnonzero(np.isin(owner, people)))[:BATCH]
        velocity = MOMENTUM * velocity - RATE * loss(matrix, vectors[batch], owner[batch])[1]
        matrix += velocity
    return matrix


def loss(matrix: Floats, vectors: Floats, owner: Ints) -> tuple[float, Floats]:
    """And its gradient. Each photo is an anchor, and each other of that person's a positive.

    The negative is the hardest: the photo of anyone else that is nearest to the anchor.
    """
    lengths = np.linalg.norm(projected := vectors @ matrix, axis=1, keepdims=True)
    points, anchors = projected / lengths, np.arange(len(vectors))
    cosines, same = points @ points.T, owner[:, None] == owner
    negatives = np.where(same, -np.inf, cosines).argmax(axis=1)
    np.fill_diagonal(same, val=False)
    shortfall = np.maximum(MARGIN + cosines[anchors, negatives, None] - cosines, 0) * same
    by_cosine = -np.sign(shortfall)
    by_cosine[anchors, negatives] -= by_cosine.sum(axis=1)
    by_point = (by_cosine + by_cosine.T) @ points
    along_sphere = by_point - points * np.sum(by_point * points, axis=1, keepdims=True)
    triplets = max(int(same.sum()), 1)
    return float(shortfall.sum()) / triplets, vectors.T @ (along_sphere / lengths) / triplets
