"""Placing unit vectors on a plane, so that the most alike are near. A place is a complex number."""

import numpy as np
from numpy.typing import NDArray

from accessd.trials.tries import in_blocks
from accessd.vision.faces import Floats, Ints

Places = NDArray[np.complex64]

LINKS = 3
STEPS = 150
# Of more people, each step takes so many at random to push the others away.
PUSHERS = 150


def neighbours(vectors: Floats, among: Floats, own: Ints, count: int) -> tuple[Ints, Floats]:
    """For each vector, the nearest rows but its own, nearest first, and their similarities."""
    rows, values = np.empty((len(own), count), np.intp), np.empty((len(own), count), np.float32)
    for block in in_blocks(np.arange(len(own))):
        similarities, each = vectors[block] @ among.T, np.arange(len(block))
        taken = own[block]
        for rank in range(count):  # for so few, far quicker than a partition
            similarities[each, taken] = -1
            rows[block, rank] = taken = similarities.argmax(axis=1)
            values[block, rank] = similarities[each, taken]
    return rows, values


def shadows(vectors: Floats) -> Places:
    """Along the two directions in which they differ most."""
    centred = vectors - vectors.mean(axis=0)
    across, up = (
        centred @ np.linalg.eigh(centred.T @ centred)[1][:, [-1, -2 % vectors.shape[1]]]
    ).T
    return np.asarray(across + 1j * up, np.complex64)


def spread_out(vectors: Floats) -> Places:
    """Fruchterman and Reingold's layout: all repel, and links pull. Neighbours end about 1 apart.

    Two directions alone would pile people up, since faces differ in dozens.
    """
    count, chance = len(vectors), np.random.default_rng(0)
    places, radius = shadows(vectors), np.sqrt(count) / 2
    places *= radius / (np.abs(places).max() or 1)
    places += chance.normal(0, 0.05, (count, 2)) @ [1, 1j]  # or copies would never part
    linked, likeness = neighbours(vectors, vectors, np.arange(count), min(LINKS, count))
    pull = np.maximum(likeness, 0) ** 2
    for reach in np.geomspace(radius / 3, 0.01, STEPS):
        pushers = places[chance.permutation(count)[:PUSHERS]]
        apart = places[:, None] - pushers
        near = 1 / (apart.real**2 + apart.imag**2 + 1e-4)
        force = (apart * near * (0.1 + 0.4 * near)).sum(axis=1) * (count / len(pushers))
        links = pull * (places[linked] - places[:, None])
        force += links.sum(axis=1) - 0.6 * places
        np.subtract.at(force, linked, links)
        places += force / np.maximum(np.abs(force) / reach, 2)
    return places
