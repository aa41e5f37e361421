import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from accessd.recognition.calibration import UNCALIBRATED, Calibration, built_in
from accessd.recognition.matcher import Matcher
from accessd.vision.faces import unit

BUILT_IN = {detector: built_in(detector) for detector in ("yunet", "cascade")}
each_pairing = pytest.mark.parametrize("calibration", BUILT_IN.values(), ids=BUILT_IN)


@each_pairing
def test_default_rate_is_supported_up_to_a_full_door_and_far_stricter_ones_are_not(calibration):
    assert all(calibration.supports(people, 1e-4) for people in (0, 1, 100, 10_000))
    assert calibration.supports(100, 1e-6)
    assert not calibration.supports(10_000, 1e-5)
    assert "does not open the door" in calibration.shortfall(10_000, 1e-5)


@each_pairing
@given(people=st.integers(1, 10_000), rate=st.floats(1e-9, 0.1))
def test_threshold_never_falls_with_a_stricter_rate(calibration, people, rate):
    assert 1 > calibration.threshold(people, rate) >= calibration.threshold(people, rate * 2) > 0


def test_threshold_follows_the_gallery():
    matcher, seen = Matcher(BUILT_IN["yunet"], 1e-4), []
    faces = unit(np.random.default_rng(0).normal(size=(5000, 1, 128)))
    for people in (100, 500, 5000):
        matcher.gallery.put_all(range(people), faces[:people])
        seen.append(matcher.match(faces[0]).threshold)
    assert seen[0] < seen[1] < seen[2]


def test_without_a_calibration_no_rate_holds():
    assert not UNCALIBRATED.supports(1, 0.25)
    assert "accessd calibrate" in UNCALIBRATED.shortfall(1, 0.25)


def test_calibration_survives_being_stored():
    before = BUILT_IN["yunet"]
    after = Calibration.from_json(before.to_json())
    assert (after.thresholds, after.background.usual) == (
        before.thresholds,
        before.background.usual,
    )
    assert np.array_equal(after.background.space, before.background.space)
    assert np.array_equal(after.background.cohort.centres, before.background.cohort.centres)
