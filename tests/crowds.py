"""Crowds of made-up vectors, for arithmetic that real faces are too few to check."""

import numpy as np

from accessd.trials.crowd import Crowd
from accessd.vision.faces import unit


def crowd(people, photos=3, *, seed=0, dimensions=32, alike=0.0, refused=0.0):
    """The first third of the people resemble each other by `alike`."""
    chance = np.random.default_rng(seed)
    faces = unit(chance.normal(size=(people, dimensions)))
    faces[: people // 3, 0] += alike
    owner = np.repeat(np.arange(people), photos)
    vectors = unit(unit(faces)[owner] + 0.4 * unit(chance.normal(size=(len(owner), dimensions))))
    usable = chance.random(len(owner)) >= refused
    return Crowd([f"p{n}" for n in range(people)], owner, usable, usable, vectors, vectors)
