"""Scenes made of ORL faces, through `replay` with the real models. s5 and s6 are enrolled."""

import itertools
from collections import Counter

import cv2
import numpy as np
import pytest

from accessd.demo.orl import empty_frame
from accessd.recognition import approach, lookout
from accessd.recognition.tracking import Tracker
from accessd.vision.faces import Face
from accessd.vision.sface import SFace
from accessd.vision.yunet import YuNet
from tests.support import ORL, face, outcomes, write_frames

S5, S6 = ("granted", "s5", "recognised"), ("granted", "s6", "recognised")
STRANGER = ("denied", None, "unknown_face")
NOBODY = empty_frame()


@pytest.fixture
def play(site, tmp_path):
    site.enrol("s5", "s6")
    return lambda frames: outcomes(site.json("replay", write_frames(tmp_path / "scene", frames)))


@pytest.fixture
def calls(play, monkeypatch):
    """How often each costly step runs, once everyone is enrolled."""
    calls = Counter()
    for owner, name in ((YuNet, "find"), (YuNet, "refine"), (YuNet, "_cells"), (SFace, "embed")):

        def counting(*given, name=name, real=getattr(owner, name)):  # noqa: B008
            calls[name] += 1
            return real(*given)

        monkeypatch.setattr(owner, name, counting)
    return calls


def grainy(frames, levels=6):
    chance = np.random.default_rng(0)
    noise = [chance.normal(0, levels, NOBODY.shape).astype(np.int16) for _ in range(3)]
    return [cv2.add(frame, noise[n % 3], dtype=cv2.CV_8U) for n, frame in enumerate(frames)]


def blurred(frame):
    return cv2.GaussianBlur(frame, (0, 0), 7)


def pair(near, far):
    return face(near, scale=2.2, across=0.1, onto=face(far, scale=1.3, across=0.9))


def test_someone_who_stays_is_admitted_once(play):
    assert play([face("s5")] * 80) == [S5]


def test_someone_who_steps_away_and_returns_is_admitted_again(play):
    assert play([face("s5")] * 10 + [face("s5", scale=0.45)] * 12 + [face("s5")] * 10) == [S5, S5]


def test_losing_the_face_for_a_moment_starts_no_new_approach(play):
    left, right = face("s5", across=0.1), face("s5", across=0.9)
    assert play([left] * 10 + [NOBODY] * 5 + [left] * 10 + [right] * 20) == [S5]


def test_stranger_who_stays_is_denied_once(play):
    assert play([face("s26")] * 80) == [STRANGER]


@pytest.mark.parametrize(
    "frames",
    [
        [face("s5", scale=0.65)] * 20,
        [NOBODY, face("s5", across=0.4), face("s5", across=0.4), NOBODY],
        [face("s5", across=1)] * 20,
    ],
    ids=["far", "only a glance", "outside the zone"],
)
def test_passer_by_is_never_embedded_or_logged(play, site, monkeypatch, frames):
    site.set(recognition={"zone": {"right": 0.7}})
    monkeypatch.delattr(SFace, "embed")
    assert play(frames) == []


def test_colleague_behind_a_stranger_does_not_open_the_door(play):
    assert play([pair("s26", "s5")] * 40) == [STRANGER]


def test_colleague_behind_a_stranger_who_hides_their_face_does_not_open_the_door(play):
    masked, hidden = pair("s27", "s5"), pair("s27", "s5")
    masked[255:350, 65:225] = (230, 200, 170)
    hidden[170:350, 55:235] //= 4
    assert S5 not in play([masked] * 20)
    assert S5 not in play([pair("s27", "s5")] * 2 + [hidden] * 20)


def test_someone_who_could_not_be_judged_does_not_block_the_next(play):
    scene = [blurred(face("s26"))] * 55 + [face("s5")] * 20
    assert play(scene) == [("denied", None, "blurred"), S5]


def test_someone_who_stays_through_a_spell_of_bad_frames_is_admitted_once(play):
    spell = [face("s27")] * 6 + [blurred(face("s5"))] * 12
    assert play([face("s5")] * 8 + spell + [face("s5")] * 15).count(S5) == 1


def test_stranger_behind_a_colleague_is_not_logged(play):
    assert play([pair("s5", "s26")] * 40) == [S5]


def test_queue_through_one_spot_is_judged_person_by_person(play):
    scene = [face("s5")] * 15 + [face("s26")] * 25 + [face("s5")] * 15 + [face("s6")] * 15
    assert play(scene) == [S5, STRANGER, S5, S6]


def test_colleagues_frame_is_not_lent_to_the_stranger_who_follows(play):
    assert play([face("s5")] * 3 + [face("s26")] * 20) == [STRANGER]


def test_one_odd_frame_is_not_a_second_person(play):
    assert play([face("s26")] * 5 + [face("s27")] + [face("s26")] * 20) == [STRANGER]


def test_of_two_equally_near_one_is_chosen_and_judged(play):
    scenes = [
        face("s5", scale=1.8 + wobble, across=0.1, onto=face("s6", scale=1.8 - wobble, across=0.9))
        for wobble in (0.03, -0.03)
    ]
    assert play(scenes * 10) in ([S5], [S6])


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda frame: (frame * 0.18).astype(np.uint8), "too_dark"),
        (lambda frame: cv2.convertScaleAbs(frame, alpha=1.9), "too_bright"),
        (blurred, "blurred"),
        (lambda frame: cv2.blur(frame, (25, 1)), "blurred"),
    ],
    ids=["dark", "overexposed", "out of focus", "smeared"],
)
def test_poor_picture_is_denied_with_its_flaw(play, spoil, reason):
    assert play([spoil(face("s5"))] * 20) == [("denied", None, reason)]


def test_stranger_who_keeps_coming_back_pauses_face_entry_for_a_while(site, tmp_path):
    site.enrol("s5")
    site.set(door={"face_tries": 3, "pause_s": 5})
    gone = [NOBODY] * 12
    scene = ([face("s26")] * 8 + gone) * 3 + [face("s5")] * 8 + gone * 4 + [face("s5")] * 8
    events = site.json("replay", write_frames(tmp_path / "scene", scene))
    assert outcomes(events) == [STRANGER] * 3 + [("denied", None, "paused"), S5]
    alarms = [event["type"] for event in events if event["type"].startswith("alarm.")]
    assert alarms == ["alarm.attempts", "alarm.cleared"]


def test_look_alikes_are_not_named_even_after_one_is_revoked(play, site):
    site.cli("enroll", "twin", *ORL["s5"][4:8], "--consent", "test", "--look-alike")
    expected = [("denied", None, "look_alike"), S6]
    assert play([face("s5")] * 15 + [face("s6")] * 15) == expected
    site.cli("people", "revoke", "twin")
    (still,) = site.json("identify", ORL["s5"][-1])
    assert (still["person"], still["reason"]) == (None, "look_alike")


def test_still_scene_is_searched_once_a_second_whatever_its_grain(play, calls):
    assert play(grainy([NOBODY] * 25)) == []
    assert calls == {"find": 3, "_cells": 3}


def test_movement_outside_the_zone_is_not_searched(play, site, calls):
    site.set(recognition={"zone": {"right": 0.5}})
    assert play([face("s5", across=1 - n / 50) for n in range(8)]) == []
    assert calls["find"] == 1


def test_face_that_arrives_is_judged_at_once_and_not_at_the_next_heartbeat(play):
    assert play([NOBODY] * 2 + [face("s5")] * 4) == [S5]


def test_face_whose_arrival_went_unnoticed_is_found_by_the_heartbeat(play, monkeypatch):
    monkeypatch.setattr(lookout, "CHANGED_LEVELS", 255)
    assert play([NOBODY] * 2 + [face("s5")] * 15) == [S5]


def test_someone_admitted_is_not_embedded_again_while_they_look_the_same(play, calls):
    assert play([face("s5", across=0.4 + n / 200) for n in range(30)]) == [S5]
    assert 2 <= calls["embed"] <= 3
    assert calls["_cells"] - calls["find"] < 15


def test_known_face_is_followed_with_one_look(play, calls):
    play([face("s5", across=0.4 + n / 100) for n in range(4)])
    assert (calls["refine"], calls["_cells"] - calls["find"]) == (1, 2 + 3)


@pytest.mark.parametrize("missed", [1, 8, 13, 14])
def test_one_search_that_misses_the_face_in_front_opens_nothing(play, monkeypatch, missed):
    searches, find = itertools.count(1), YuNet.find

    def flaky(*given):
        faces = sorted(find(*given), key=lambda face: face.size)
        return faces[:-1] if next(searches) == missed else faces

    monkeypatch.setattr(YuNet, "find", flaky)
    assert play([pair("s26", "s5")] * 45) == [STRANGER]
    assert next(searches) > missed


def test_plain_stranger_is_seldom_embedded_but_a_near_match_on_every_frame(
    play, calls, monkeypatch
):
    assert play([face("s26")] * 20) == [STRANGER]
    assert calls.pop("embed") <= 3
    monkeypatch.setattr(approach, "HOPELESS_MARGIN", 1)
    assert play([face("s26")] * 20) == [STRANGER]
    assert calls["embed"] == 15


def test_face_that_walks_over_the_spot_where_another_left_keeps_its_own_track():
    def at(x):
        return Face(x, 0, 100, 100, np.zeros((5, 2), np.float32))

    tracker = Tracker()
    _, walker = tracker.update([at(200), at(60)], 0)
    for step, x in enumerate((100, 140, 180, 220), 1):
        assert tracker.update([at(x)], step / 5) == [walker]
