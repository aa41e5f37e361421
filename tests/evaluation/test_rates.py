import numpy as np
import pytest

from accessd.evaluation.curves import Costs, Curve
from accessd.evaluation.rates import Rates, by_people, wilson
from accessd.trials.tries import Trials, Tries


def tries(*rows):
    """Each row is a person, their closest, and the score."""
    person, closest, score = map(np.array, zip(*rows, strict=True))
    return Tries(person * 0, person, closest, score.astype(np.float32), np.zeros(len(score)))


# People 0 and 1 are enrolled. One is found, one refused, one too low, one taken for the other.
TRIALS = Trials(
    np.array([[True, True, False, False]]),
    tries((0, 0, 0.9), (0, 0, -np.inf), (1, 1, 0.4), (1, 0, 0.8)),
    tries((2, 0, 0.1), (2, 0, 0.2), (3, 1, 0.3), (3, 1, 0.6)),
)


def test_refusals_and_mistaken_names_are_misses():
    rates = Rates.of(TRIALS, 0.5)
    assert (rates.fnir.value, rates.misidentified, rates.rank1) == (0.75, 1, 0.5)
    assert (rates.fpir.value, rates.fpir.sample) == (0.25, 4)


def test_operating_points():
    points = Curve(TRIALS).operating_points(Costs(false_accept=1, miss=10))
    safe, thorough = points["access_control"], points["investigation"]
    assert (safe.threshold, safe.fpir, safe.tpr) == (pytest.approx(0.6), 0, 0.25)
    assert (thorough.threshold, thorough.fpir, thorough.tpr) == (pytest.approx(0.4), 0.25, 0.5)
    assert points["least_cost"] == thorough
    assert Curve(TRIALS).operating_points(Costs(10, 1))["least_cost"] == safe


def test_wilson_interval():
    assert wilson(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_more_photos_of_the_same_people_do_not_narrow_the_bounds():
    people, errors = np.arange(20), np.arange(20) < 2
    once, often = by_people(people, errors), by_people(people.repeat(50), errors.repeat(50))
    assert (often.low, often.high) == pytest.approx((once.low, once.high))
    repeated = Trials(TRIALS.enrolled, TRIALS.staff, Tries.joined([TRIALS.strangers] * 50))
    assert Rates.of(repeated, 0.7).fpir.high == Rates.of(TRIALS, 0.7).fpir.high > 0
