import shutil

import cv2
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
@pytest.mark.parametrize("person", [f"000{number}" for number in range(1, 10)])
def test_printed_photo_is_refused_and_its_owner_admitted(door, person):
    live = DATA / "spoof" / "live" / person
    door.cli("enroll", "a", min(live.iterdir()), "--consent", "test")
    assert ("granted", "a", "recognised") in outcomes(door.json("replay", live))
    refusals = outcomes(door.json("replay", DATA / "spoof" / "print" / person))
    assert ("denied", None, "not_live") in refusals
    assert {verdict for verdict, _, _ in refusals} == {"denied"}


@needs_data
def test_live_stranger_lends_no_liveness_to_a_print(door, tmp_path):
    live, prints = DATA / "spoof" / "live", DATA / "spoof" / "print"
    door.cli("enroll", "a", min((live / "0001").iterdir()), "--consent", "test")
    stranger, photo = (cv2.imread(str(min(f.iterdir()))) for f in (live / "0004", prints / "0001"))
    for number, turns in enumerate([[stranger, photo], [stranger] * 4 + [photo] * 3]):
        scene = write_frames(tmp_path / str(number), turns * 12)
        refusals = outcomes(door.json("replay", scene))
        assert ("denied", None, "not_live") in refusals
        assert {verdict for verdict, _, _ in refusals} == {"denied"}


def test_grey_photo_on_a_wall_is_not_live(door, tmp_path):
    door.enrol("s5")
    scene = write_frames(tmp_path / "scene", [face("s5")] * 20)
    assert outcomes(door.json("replay", scene)) == [("denied", None, "not_live")]
