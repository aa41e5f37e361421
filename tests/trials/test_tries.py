import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from accessd.evaluation.rates import is_named
from accessd.recognition.background import Background
from accessd.recognition.calibration import built_in
from accessd.recognition.matcher import Matcher
from accessd.trials import tries
from accessd.trials.crowd import Plan, draws
from tests.crowds import crowd


@settings(max_examples=30)
@given(size=st.integers(1, 12), photos=st.integers(1, 3), seed=st.integers(0, 99))
def test_no_photo_or_person_is_on_both_sides_of_a_try(size, photos, seed):
    people = crowd(30, 5, seed=seed, refused=0.2)
    for draw in draws(people, Plan.among(people.everyone, size, photos, 2000), seed):
        enrolled = people.owner[draw.enrolled]
        assert enrolled.shape == (size, photos)
        assert (enrolled == enrolled[:, :1]).all()
        assert people.enrollable[draw.enrolled].all()
        theirs = np.flatnonzero(np.isin(people.owner, enrolled))
        assert sorted([*draw.enrolled.ravel(), *draw.staff]) == list(theirs)
        assert len(theirs) == 5 * size
        assert not np.isin(draw.strangers, theirs).any()


def test_distinct_pairs_are_counted_once_each():
    people = crowd(400, 1)
    plan = Plan([(np.arange(50), 2), (np.arange(50, 400), 3)], np.arange(50), 1, 2000)
    trials = tries.run(people, Background(), plan)
    met = {
        frozenset((stranger, colleague))
        for gallery, stranger in zip(trials.strangers.gallery, trials.strangers.person, strict=True)
        for colleague in np.flatnonzero(trials.enrolled[gallery])
    }
    assert trials.pairs() == len(met) > 500
    assert tries.Trials.joined([trials, trials]).pairs() == len(met)


def test_tries_end_as_they_would_at_the_door():
    people, calibration = crowd(40, dimensions=128, alike=1.5), built_in("yunet")
    people.enrolments[3:6] = people.enrolments[:3]  # twins
    plan = Plan.among(people.everyone, 30, 1, 2000)
    trials = tries.run(people, calibration.background, plan)
    named, scores = [], []
    for draw in draws(people, plan):
        door = Matcher(calibration, 1e-4)
        for row in draw.enrolled:
            door.gallery.put(int(people.owner[row[0]]), list(people.enrolments[row]))
        named += [door.match([people.probes[photo]]).person_key for photo in draw.staff]
        scores += [door.match([people.probes[photo]]).score for photo in draw.strangers]
    expected = np.where(is_named(trials.staff, door.threshold), trials.staff.closest, None)
    assert named == list(expected)
    assert 0 < named.count(None) < len(named)
    assert scores == pytest.approx(list(trials.strangers.score), abs=1e-5)
