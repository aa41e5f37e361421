import numpy as np
import pytest

from accessd.evaluation.rates import Rates
from accessd.trials import backgrounds, tries
from accessd.trials.calibrating import Fold, calibrate, fit_table
from accessd.trials.crowd import Plan
from accessd.trials.tails import MARGIN, Tail
from tests.crowds import crowd


def test_tail_is_carried_far_beyond_the_scores_seen():
    z = np.random.default_rng(0).exponential(0.04, 20_000)
    tail = Tail.of(np.tanh(z), size=1, pairs=20_000)
    for people, rate in ((1, 1e-2), (1, 1e-6), (100, 1e-4)):
        true = np.tanh(0.04 * np.log(MARGIN * people / rate))
        assert tail.threshold(people, rate, tail.slope) == pytest.approx(true, abs=0.03)


def test_look_alikes_that_the_curve_does_not_expect_still_raise_the_threshold():
    scores = np.tanh(np.random.default_rng(0).exponential(0.02, 100_000))
    scores[:11] = 0.9
    assert Tail.of(scores, 1, 100_000).threshold(1, 1e-4, slope=0.02) > 0.9


@pytest.fixture(scope="module")
def calibration():
    return calibrate([(crowd(330, dimensions=128, alike=0.7), {"few": np.arange(110)})])


@pytest.mark.parametrize("size", [1, 5, 50])
@pytest.mark.parametrize("who", [np.arange(600), np.arange(200)], ids=["everyone", "the minority"])
def test_rate_holds_on_other_people_and_is_not_bought_by_refusing_everyone(calibration, size, who):
    others = crowd(600, seed=1, dimensions=128, alike=0.7)
    trials = tries.run(others, calibration.background, Plan.among(who, size, 1, 60_000))
    rates = Rates.of(trials, calibration.threshold(size, 1e-3))
    assert rates.fpir.value <= 1e-3
    assert rates.fnir.value < 0.5


def test_support_ends_thirty_times_beyond_the_pairs(calibration):
    assert 0.95 * 330 * 329 / 2 < calibration.pairs <= 330 * 329 / 2
    assert calibration.strictest_rate(100) == pytest.approx(100 / 30 / calibration.pairs)


def test_no_centre_of_the_cohort_is_anyones_template():
    people = crowd(250, dimensions=128)
    centres = backgrounds.fit_cohort([people], None).centres
    assert len(centres) == 25
    assert (backgrounds.mean_faces(people, people.everyone) @ centres.T).max() < 0.65
    assert backgrounds.fit_space(people) is None


@pytest.mark.parametrize("people", [4, 8, 14])
def test_rate_that_a_few_people_are_said_to_support_holds_on_average(people):
    others, excesses = crowd(300, seed=99, dimensions=128), []
    for seed in range(4):
        few = crowd(people, seed=seed, dimensions=128)
        calibration = fit_table([[Fold(few, few.everyone, few.everyone)]], effort=20_000)
        rate = calibration.strictest_rate(1)
        trials = tries.run(
            others, calibration.background, Plan.among(others.everyone, 1, 1, 40_000)
        )
        excesses.append(Rates.of(trials, calibration.threshold(1, rate)).fpir.value / rate)
    assert np.mean(excesses) < 1
