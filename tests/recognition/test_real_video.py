import shutil

import pytest

from tests.support import (
    DATA,
    face,
    needs_data,
    needs_liveness,
    outcomes,
    video_frames,
    write_frames,
)

pytestmark = needs_liveness
STANDING = DATA / "video" / "standing"


@pytest.fixture
def door(site):
    site.set(recognition={"liveness": True})
    return site


@needs_data
def test_of_the_standing_clips_only_the_enrolled_persons_opens_the_door(door, tmp_path):
    photos = write_frames(tmp_path / "photos", list(video_frames(STANDING / "again.mkv"))[::15])
    door.cli("enroll", "a", *photos.iterdir(), "--consent", "test")
    clips = {clip.stem: outcomes(door.json("replay", clip)) for clip in STANDING.iterdir()}
    assert clips.pop("no") == clips.pop("again") == [("granted", "a", "recognised")]
    assert clips["milk"] == clips["sorry"] == [("denied", None, "unknown_face")]
    assert {verdict for clip in clips.values() for verdict, _, _ in clip} == {"denied"}


@needs_data
def test_crowd_of_strangers_is_not_admitted_by_a_hundred_enrolled(door, tmp_path):
    for person in sorted((DATA / "faces" / "lfw").iterdir())[:110]:
        shutil.copytree(person, tmp_path / "staff" / person.name, copy_function=shutil.copyfile)
    door.cli("people", "import", tmp_path / "staff", "--consent", "test", status=None)
    assert len(door.json("people", "list")) >= 100
    decisions = outcomes(door.json("replay", DATA / "video" / "crowd.mp4"))
    assert len(decisions) >= 10
    assert {decision[:2] for decision in decisions} == {("denied", None)}
    assert door.json("replay", DATA / "video" / "empty_doorway.mp4") == []


@needs_data
def test_printed_photo_is_refused_and_its_owner_admitted(door):
    live = DATA / "spoof" / "live" / "0001"
    door.cli("enroll", "a", *sorted(live.iterdir())[:3], "--consent", "test")
    assert outcomes(door.json("replay", live))[0] == ("granted", "a", "recognised")
    refusals = outcomes(door.json("replay", DATA / "spoof" / "print" / "0001"))
    assert ("denied", None, "not_live") in refusals
    assert {verdict for verdict, _, _ in refusals} == {"denied"}


def test_grey_photo_on_a_wall_is_not_live(door, tmp_path):
    door.enrol("s5")
    scene = write_frames(tmp_path / "scene", [face("s5")] * 20)
    assert outcomes(door.json("replay", scene)) == [("denied", None, "not_live")]
