import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from accessd.recognition.background import Background
from accessd.trials import triplets
from accessd.trials.matchers import MATCHERS
from accessd.vision.faces import unit


def on_circle(*degrees):
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], -1).astype("f4")


def test_one_odd_photo_wins_for_the_nearest_and_is_outvoted_by_the_rest():
    faces, people = np.array([on_circle(0, 5, 10), on_circle(19, 90, 95)]), np.array([7, 9])
    named = {
        name: each(Background(), people, faces)(on_circle(18)).keys[0]
        for name, each in MATCHERS.items()
    }
    assert named == {"nearest": 9, "knn": 7, "linear": 7, "production": 7}


@settings(max_examples=30)
@given(seed=st.integers(0, 99), people=st.integers(1, 6), photos=st.integers(1, 4))
def test_every_matcher_names_people_who_are_far_apart(seed, people, photos):
    noise = np.random.default_rng(seed).normal(0, 0.05, (people, photos + 1, 8))
    faces, keys = unit(np.eye(8)[:people, None] + noise), np.arange(people) + 10
    for matching in MATCHERS.values():
        assert (
            matching(Background(), keys, faces[:, 1:])(faces[:, 0]).keys.tolist() == keys.tolist()
        )


def test_triplet_loss_has_the_right_gradient_and_learning_lowers_it():
    chance, owner = np.random.default_rng(0), np.repeat(np.arange(6), 5)
    vectors = np.hstack([np.eye(6)[owner], chance.normal(0, 1, (30, 3))])
    start, step = np.eye(9), chance.normal(0, 1e-7, (9, 9))
    before, gradient = triplets.loss(start, vectors, owner)
    change = triplets.loss(start + step, vectors, owner)[0] - before
    assert change == pytest.approx(np.sum(gradient * step), rel=1e-3)
    assert (
        triplets.loss(triplets.learn(unit(vectors), owner, chance), vectors, owner)[0] < before / 2
    )
