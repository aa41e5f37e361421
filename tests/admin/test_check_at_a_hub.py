"""`check` from what a door last reported, with no broker."""

import pytest

from accessd.admin.standing import Profile
from accessd.store import faces
from accessd.store.site import Door, DoorKeys, Standing, save_door
from tests.support import Site


@pytest.fixture
def hub(tmp_path):
    hub = Site(tmp_path / "hub", "--hub")
    hub.cli("people", "add", "anna", "--pin")
    return hub


def report(hub, door, **otherwise):
    profile = Profile.of(door.settings, engine=hub.settings.recognition.engine_name())
    standing = Standing(profile=profile.model_dump(mode="json", exclude_none=True) | otherwise)
    keys = DoorKeys(public_key=b"", link_key=b"")
    with hub.desk() as desk, desk.db.transaction():
        save_door(desk.db, Door(id="front", username="front", keys=keys, standing=standing))


@pytest.mark.parametrize(("zone", "reason"), [("Asia/Tokyo", "outside_hours"), ("/etc/x", None)])
def test_door_that_names_no_zone_is_judged_in_its_machines(hub, site, zone, reason):
    hub.cli("groups", "set", "default", "--hours", "daily 08:00-18:00")
    report(hub, site, zone=zone, calendar={})
    assert hub.json("check", "anna", "--at", "2027-01-06T12:00:00Z")[0]["reason"] == reason


def test_door_that_needs_a_face_and_has_another_engine_admits_nobody_who_has_one(hub, site):
    with hub.desk() as desk, desk.db.transaction():
        anna, consent = desk.person("anna"), faces.ConsentRecord("2027-01-04", "form", None, "hr")
        faces.add(desk.db, anna, faces.add_consent(desk.db, anna, consent), "photo", b"crop")
    site.set(door={"mode": "face_and_pin"})
    report(hub, site, engine="eigenfaces")
    assert hub.json("check", "anna")[0]["reason"] == "face_required"
