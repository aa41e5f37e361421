import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from accessd.core.events import Reason
from accessd.recognition.approach import MAX_FRAMES, Approach, Glimpse
from accessd.recognition.calibration import SFACE, FittedTail
from accessd.recognition.gallery import Gallery
from accessd.recognition.matcher import Matcher
from accessd.vision.faces import unit

AXES = np.eye(64, dtype=np.float32)


def matcher(templates, detector="yunet", rate=1e-4):
    gallery = Gallery()
    for key, template in enumerate(templates, 1):
        gallery.put(key, [template])
    return Matcher(gallery, SFACE[detector], rate)


def probe(similarity, other=63):
    """That similar to the first axis."""
    return similarity * AXES[0] + np.sqrt(1 - similarity**2) * AXES[other]


class Scores:
    """Liveness that reads its score from where the pictures would be."""

    def score(self, crops):
        return crops[0]


def play(frames):
    approach = Approach(matcher(AXES[:1]))
    results = [approach.add(frame) for frame in frames] + [approach.end()]
    return [(number, result.reason) for number, result in enumerate(results, 1) if result]


def glimpse(similarity, live=1.0, other=63):
    return Glimpse(probe(similarity, other), Scores(), [live])


@pytest.mark.parametrize(("people", "neighbours"), [(3, 2), (20, 3), (50, 5), (200, 10)])
def test_normalised_score_follows_its_definition(people, neighbours):
    *templates, face = map(unit, np.random.default_rng(people).normal(size=(people + 1, 16)))
    ranked = sorted(templates, key=lambda template: -template @ face)
    runners_up = np.mean([template @ face for template in ranked[1 : neighbours + 1]])
    colleagues = np.mean(sorted(template @ ranked[0] for template in ranked[1:])[-neighbours:])
    match = matcher(templates).gallery.best(face)
    assert templates[match.person_key - 1] is ranked[0]
    expected = ranked[0] @ face - (runners_up + colleagues) / 2
    assert match.normalised == pytest.approx(expected, abs=1e-5)


def test_template_is_the_mean_of_the_faces_and_is_replaced_whole():
    gallery = Gallery()
    gallery.put(7, [AXES[5]])
    gallery.put(7, [AXES[0], AXES[1]])
    assert len(gallery) == 1
    assert gallery.best(AXES[0]).similarity == pytest.approx(0.5**0.5)


def test_high_similarity_is_not_enough_where_everyone_is_alike():
    *staff, stranger = (unit(1.3 * AXES[0] + AXES[n]) for n in range(1, 12))
    evidence = matcher(staff).match(stranger)
    assert evidence.similarity > 0.6
    assert (evidence.reason, evidence.person_key) == (Reason.UNKNOWN_FACE, None)


def test_standing_out_is_not_enough_below_the_floor():
    assert matcher(AXES[:30]).match(probe(0.49)).reason is Reason.UNKNOWN_FACE
    assert matcher(AXES[:30]).match(probe(0.51)).reason is Reason.RECOGNISED


def test_empty_gallery_knows_nobody():
    assert matcher([]).match(AXES[0]).reason is Reason.UNKNOWN_FACE


@pytest.mark.parametrize(
    ("detector", "rate", "holds"),
    [
        ("yunet", 1e-4, True),
        ("yunet", 1e-5, False),
        ("cascade", 1e-4, False),
        ("cascade", 1e-3, True),
    ],
)
def test_rate_holds_only_as_far_as_the_calibration_goes(detector, rate, holds):
    assert matcher(AXES[:5], detector, rate).match(AXES[0]).rate_holds is holds


@given(st.integers(1, 10_000), st.floats(1e-9, 0.1), st.integers(3, 50_000))
def test_fitted_threshold_never_falls_with_a_stricter_rate(people, rate, pairs):
    tail = FittedTail("cascade", 0.02, 0.12, pairs)
    strict, loose = tail.thresholds(people, rate), tail.thresholds(people, rate * 2)
    assert 1 > strict.floor >= loose.floor > 0


def test_strong_match_is_decided_on_two_frames_and_a_modest_one_on_five():
    assert play([glimpse(0.9)] * 9) == [(2, Reason.RECOGNISED)]
    assert play([glimpse(0.6)] * 9) == [(5, Reason.RECOGNISED)]


def test_one_lucky_frame_does_not_admit():
    assert play([glimpse(0.3)] * 4 + [glimpse(0.9)]) == [(6, Reason.UNKNOWN_FACE)]


def test_averaging_does_not_lift_a_stranger_over_the_threshold():
    frames = [glimpse(0.45, other=axis) for axis in range(1, 6)]
    assert unit(sum(frame.vector for frame in frames))[0] > 0.7
    assert play(frames) == [(6, Reason.UNKNOWN_FACE)]


def test_there_is_no_fourth_try():
    assert play([glimpse(0.4)] * 10 + [glimpse(0.6)] * 5) == [(15, Reason.RECOGNISED)]
    assert play([glimpse(0.4)] * 15 + [glimpse(0.99)] * 15) == [(15, Reason.UNKNOWN_FACE)]


def test_photo_of_the_right_person_is_not_live():
    assert play([glimpse(0.95, live=0.05)] * 20) == [(15, Reason.NOT_LIVE)]


def test_someone_who_has_left_is_not_admitted_afterwards():
    assert play([glimpse(0.6)] * 4) == [(5, Reason.LEFT_EARLY)]


def test_someone_who_cannot_be_judged_is_told_why():
    assert play([Reason.TOO_DARK] * 99) == [(MAX_FRAMES, Reason.TOO_DARK)]


@given(st.lists(st.builds(glimpse, st.floats(0, 1), st.floats(0, 1)) | st.just(Reason.BLURRED)))
def test_any_approach_has_exactly_one_outcome(frames):
    assert len(play(frames)) == 1
