"""Ways to name a probe: the door's own, and three from the textbooks to compare it with."""

from collections.abc import Callable

import numpy as np

from accessd.recognition.background import Background
from accessd.recognition.gallery import Gallery, Matches
from accessd.vision.faces import Floats, Ints

NEIGHBOURS = 3
RIDGE = 0.1  # of the photos' variance along their ten widest directions

Search = Callable[[Floats], Matches]  # of probes that the background has projected
# From the people, and as many faces for each.
Matching = Callable[[Background, Ints, Floats], Search]


def production(background: Background, people: Ints, faces: Floats) -> Search:
    gallery = Gallery(background)
    gallery.put_all(people.tolist(), faces)
    return gallery.search


def nearest(background: Background, people: Ints, faces: Floats) -> Search:
    """The owner of the most similar photo."""
    photos = _rows(background.project(faces))
    return lambda probes: _best(people, _by_person(probes @ photos.T, people).max(axis=2))


def knn(background: Background, people: Ints, faces: Floats) -> Search:
    """The nearest photos vote, each with its similarity."""
    photos, count = _rows(background.project(faces)), min(NEIGHBOURS, faces.shape[1])

    def search(probes: Floats) -> Matches:
        similarities = probes @ photos.T
        voters = np.argpartition(similarities, -count, axis=1)[:, -count:]
        votes = np.zeros_like(similarities)
        np.put_along_axis(votes, voters, np.take_along_axis(similarities, voters, 1), 1)
        return _best(people, _by_person(votes, people).sum(axis=2) / count)

    return search


def linear(background: Background, people: Ints, faces: Floats) -> Search:
    """A flat boundary between each person and the rest, by ridge regression to 1 and 0."""
    faces = background.project(faces)
    mean = _rows(faces).mean(axis=0)
    _, spread, axes = np.linalg.svd(_rows(faces) - mean, full_matrices=False)
    variance = spread**2 + RIDGE * np.mean(spread[:10] ** 2) + 1e-12
    normals = (faces - mean).sum(axis=1) @ axes.T / variance @ axes
    return lambda probes: _best(people, (probes - mean) @ normals.T + 1 / len(people))


MATCHERS: dict[str, Matching] = {each.__name__: each for each in (nearest, knn, linear, production)}


def _rows(faces: Floats) -> Floats:
    return faces.reshape(-1, faces.shape[-1])


def _by_person(by_photo: Floats, people: Ints) -> Floats:
    return by_photo.reshape(len(by_photo), len(people), by_photo.shape[1] // len(people))


def _best(people: Ints, scores: Floats) -> Matches:
    """With no rule for look-alikes."""
    best = scores.max(axis=1)
    return Matches(people[scores.argmax(axis=1)], best, best, np.full_like(best, -np.inf))
