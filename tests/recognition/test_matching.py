from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from accessd.core.events import Reason
from accessd.recognition.approach import MAX_FRAMES, Approach, Glimpse
from accessd.recognition.background import Background, Cohort
from accessd.recognition.calibration import UNCALIBRATED
from accessd.recognition.matcher import Matcher
from accessd.vision.faces import unit

AXES = np.eye(64, dtype=np.float32)


def matcher(templates, usual=0.1, cohort=None):
    """With a threshold of 0.5."""
    result = Matcher(replace(UNCALIBRATED, background=Background({4: usual}, None, cohort)), 1e-4)
    for key, template in enumerate(templates, 1):
        result.gallery.put(key, [template])
    return result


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


@pytest.mark.parametrize(("people", "neighbours"), [(4, 2), (20, 3), (50, 5), (200, 10)])
def test_score_follows_its_definition(people, neighbours):
    *templates, face = map(unit, np.random.default_rng(people).normal(size=(people + 1, 16)))
    best, *others = sorted(templates, key=lambda template: -template @ face)
    around = [sorted(np.array(others) @ each)[-neighbours - 1 : -1] for each in (face, best)]
    found = matcher(templates, usual=-1).gallery.search(face[None])
    assert templates[found.keys[0] - 1] is best
    assert found.score[0] == pytest.approx(best @ face - (np.mean(around) + 1), abs=1e-5)


def test_template_is_the_mean_of_the_faces_and_is_replaced_whole():
    door = matcher([AXES[5]])
    door.gallery.put(1, [AXES[0], AXES[1]])
    assert len(door.gallery) == 1
    assert door.match([AXES[0]]).similarity == pytest.approx(0.5**0.5)


def alike(count):
    return [unit(1.3 * AXES[0] + AXES[n]) for n in range(1, count + 1)]


def test_high_similarity_is_not_enough_where_everyone_is_alike():
    *staff, stranger = alike(11)
    evidence = matcher(staff).match([stranger])
    assert evidence.similarity > 0.6
    assert (evidence.reason, evidence.person_key) == (Reason.UNKNOWN_FACE, None)


def test_cohort_protects_someone_who_has_no_similar_colleagues():
    colleague, stranger, *kin = alike(6)
    staff, cohort = [colleague, *AXES[20:50]], Cohort(np.array([*kin, *AXES[50:]]), usual=0.5)
    assert matcher(staff).match([stranger]).person_key == 1
    assert matcher(staff, cohort=cohort).match([stranger]).person_key is None
    assert matcher(staff, cohort=cohort).match([colleague]).person_key == 1


def test_standing_out_from_colleagues_earns_nothing():
    assert matcher(AXES[:30]).match([probe(0.49)]).reason is Reason.UNKNOWN_FACE
    assert matcher(AXES[:30]).match([probe(0.51)]).reason is Reason.RECOGNISED


def test_empty_gallery_knows_nobody():
    assert matcher([]).match([AXES[0]]).reason is Reason.UNKNOWN_FACE


@pytest.mark.parametrize("others", [0, 1, 2, 3, 30])
def test_twins_are_both_asked_for_more_and_their_colleagues_are_not(others):
    twins = [AXES[0], probe(0.8)]
    door = matcher([*twins, *AXES[1 : others + 1]])
    verdicts = [door.match([face]) for face in twins]
    assert {(each.reason, each.person_key) for each in verdicts} == {(Reason.LOOK_ALIKE, None)}
    assert not any(each.failed_try for each in verdicts)
    assert all(door.match([face]).person_key for face in AXES[1 : others + 1])


def test_face_that_matches_two_people_is_named_as_neither():
    assert matcher(AXES[:2]).match([unit(AXES[0] + 0.9 * AXES[1])]).reason is Reason.LOOK_ALIKE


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


def test_live_frames_of_a_similar_stranger_do_not_vouch_for_a_photo():
    photo, stranger = glimpse(0.95, live=0.0), glimpse(0.45, live=1.0)
    assert play([stranger, photo, stranger, stranger, stranger] * 3) == [(15, Reason.NOT_LIVE)]


def test_stranger_whom_only_the_allowance_keeps_out_does_not_vouch_for_a_photo():
    *staff, stranger = alike(11)
    stranger = unit(stranger + 0.1 * staff[0])
    door = matcher(staff, usual=0.4)
    assert door.match([stranger]).similarity > door.threshold > door.match([stranger]).score
    approach = Approach(door)
    photo, live = Glimpse(staff[0], Scores(), [0.0]), Glimpse(stranger, Scores(), [1.0])
    assert not any(approach.add(frame) for frame in [photo, live, photo, live, photo])
    assert approach.end().reason is Reason.NOT_LIVE


def test_one_lucky_frame_does_not_pass_for_live():
    assert play([glimpse(0.49, live=0)] * 4 + [glimpse(0.6, live=0.4)]) == [(6, Reason.NOT_LIVE)]


def test_photo_that_is_shown_only_briefly_is_still_a_spoof():
    assert play([glimpse(0.95, live=0.05)] * 4) == [(5, Reason.NOT_LIVE)]


def test_newcomer_is_found_to_be_a_look_alike_by_their_whole_template():
    faces, door = [probe(0.4, other) for other in range(1, 5)], matcher(AXES[[0, 9]])
    assert [door.taken_for([face], None) for face in faces] == [None] * 4
    assert (door.taken_for(faces, None), door.taken_for(faces, besides=1)) == (1, None)


def test_commonest_flaw_is_the_reason_where_few_frames_passed_and_it_still_counts_as_a_try():
    approach = Approach(matcher(AXES[:1]))
    for frame in [Reason.TOO_DARK] * 8 + [glimpse(0.3)] * 5 + [Reason.BLURRED]:
        approach.add(frame)
    outcome = approach.end()
    assert (outcome.reason, outcome.failed_try) == (Reason.TOO_DARK, True)


def test_someone_who_has_left_is_not_admitted_afterwards():
    assert play([glimpse(0.6)] * 4) == [(5, Reason.LEFT_EARLY)]


def test_someone_who_cannot_be_judged_is_told_why():
    assert play([Reason.TOO_DARK] * 99) == [(MAX_FRAMES, Reason.TOO_DARK)]


@given(st.lists(st.builds(glimpse, st.floats(0, 1), st.floats(0, 1)) | st.just(Reason.BLURRED)))
def test_any_approach_has_exactly_one_outcome(frames):
    assert len(play(frames)) == 1
