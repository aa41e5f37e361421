import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest

from accessd.admin import rights
from accessd.demo.orl import empty_frame
from accessd.store import log
from accessd.store.database import StoreError
from tests.support import ORL, ROOT, face, orl_album

CONSENT = ("--consent", "signed form")


def everyone(site):
    return {
        person["id"]: (person["status"], person["faces"]) for person in site.json("people", "list")
    }


def written(site):
    with site.desk() as desk:
        tables = ("people", "consents", "faces", "templates", "events")
        return sum(desk.db.run(f"SELECT count(*) FROM {table}")[0][0] for table in tables)


def save(path, picture):
    cv2.imwrite(str(path), picture)
    return path


@pytest.mark.parametrize(
    ("picture", "reason", "cause"),
    [
        (None, "unreadable", "damaged"),
        (empty_frame(), "no_face", "No face"),
        (face("s5", across=0.1, onto=face("s6", across=0.9)), "several_faces", "two or more"),
        (face("s5", scale=0.5), "too_small", "too small"),
        (face("s26"), "different_person", "does not match"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_photo_is_named_and_nothing_is_written(site, tmp_path, picture, reason, cause):
    bad = tmp_path / "bad.jpg"
    bad.write_bytes(b"\xff\xd8\xff junk") if picture is None else save(bad, picture)
    result = site.cli("enroll", "a", *ORL["s5"][:2], bad, *CONSENT, "--json", status=1)
    assert f"{bad}: " in result.stderr and cause in result.stderr
    assert f'"reason": "{reason}"' in result.stdout
    assert written(site) == 0


def test_two_photos_of_two_people_enrol_neither(site, tmp_path):
    album = orl_album(tmp_path / "staff", ["s5"], photos=1)
    shutil.copy(ORL["s26"][1], album / "s5")
    site.cli("people", "import", album, *CONSENT, status=1)
    assert written(site) == 0


def test_someone_elses_photo_is_not_added_to_an_id(site):
    site.enrol("s5")
    site.cli("enroll", "s5", ORL["s26"][0], *CONSENT, status=1)
    assert everyone(site) == {"s5": ("active", 4)}


def test_small_face_in_a_large_picture_and_a_bystander_far_behind_are_fine(site, tmp_path):
    large = np.pad(face("s5", scale=1.2), ((700, 700), (1000, 1000), (0, 0)), mode="edge")
    with_bystander = face("s5", 1, scale=2.5, across=0.2, onto=face("s6", scale=0.9, across=1))
    photos = save(tmp_path / "a.png", large), save(tmp_path / "b.png", with_bystander)
    assert site.json("enroll", "s5", *photos, *CONSENT)[0]["faces"] == 2


@pytest.mark.parametrize(("scale", "margin_px"), [(30, 0), (6, 1700), (2, 1900)])
def test_phone_photo_is_enrolled_from_a_tight_crop_to_a_small_face(
    site, tmp_path, scale, margin_px
):
    close_up = cv2.resize(cv2.imread(str(ORL["s5"][0])), None, fx=scale, fy=scale)
    photo = np.pad(close_up, ((margin_px,) * 2, (margin_px,) * 2, (0, 0)))
    grain = np.random.default_rng(0).integers(0, 9, photo.shape, np.uint8)
    site.cli("enroll", "s5", save(tmp_path / "a.jpg", cv2.add(photo, grain)), *CONSENT)
    assert site.json("identify", ORL["s5"][1])[0]["person"] == "s5"


@pytest.mark.parametrize("consent", ["", " ", "No", "declined.", "pending", "not given"])
def test_nobody_is_enrolled_without_consent(site, consent):
    assert "consent" in site.cli("enroll", "a", ORL["s5"][0], "--consent", consent, status=1).stderr
    assert written(site) == 0


def test_disk_failing_at_the_last_step_leaves_nothing(site, monkeypatch):
    def fail(*_):
        raise StoreError("disk full")

    monkeypatch.setattr(log, "append", fail)
    site.cli("enroll", "a", ORL["s5"][0], *CONSENT, status=1)
    assert written(site) == 0


def test_consent_and_author_are_kept_and_the_photo_is_not(site, tmp_path):
    photo = tmp_path / "photo.pgm"
    photo.write_bytes(ORL["s5"][0].read_bytes().replace(b"P5\n", b"P5\n# taken at home\n", 1))
    site.cli("enroll", "a", photo, *CONSENT)
    with site.desk() as desk:
        assert desk.db.run("SELECT text, recorded_by FROM consents") == [(CONSENT[1], desk.author)]
        assert site.events("person.enrolled")[0]["by"] == desk.author
    assert b"taken at home" not in (site.state / "accessd.db").read_bytes()


def test_any_name_works_and_two_people_may_share_one(site):
    people = {
        "Anne-Marie": "O'Brien",
        "王伟": "王伟",
        "007": "[bold]John Smith",
        "7": "[bold]John Smith",
    }
    for (person_id, name), subject in zip(people.items(), ("s5", "s6", "s10", "s11"), strict=True):
        site.cli("enroll", person_id, ORL[subject][0], "--name", name, *CONSENT)
    assert {person["id"]: person["name"] for person in site.json("people", "list")} == people
    assert site.cli("people", "list").stdout.count("[bold]John Smith") == 2


def test_more_photos_are_added_and_replace_drops_the_old(site):
    site.enrol("s5")
    assert site.json("enroll", "s5", *ORL["s5"][3:6], *CONSENT)[0]["faces"] == 6
    site.cli("enroll", "s5", ORL["s26"][0], "--replace", *CONSENT)
    results = site.json("identify", ORL["s5"][0], ORL["s26"][1])
    assert [result["person"] for result in results] == [None, "s5"]


def test_import_goes_on_past_bad_photos_and_is_safe_to_run_again(site, tmp_path):
    album = orl_album(tmp_path / "staff", ["s5", "s6"], photos=2)
    (album / "s5" / "broken.JPG").write_bytes(b"")
    (album / "s6" / "Thumbs.db").write_bytes(b"")
    (album / "s6" / "._1.jpg").write_bytes(b"")
    (album / "empty").mkdir()
    results = site.json("people", "import", album, *CONSENT, status=1)
    assert [(each["id"], each["result"], len(each["refusals"])) for each in results] == [
        ("empty", "refused", 0),
        ("s5", "enrolled", 1),
        ("s6", "enrolled", 0),
    ]
    before = written(site)
    assert "2 unchanged" in site.cli("people", "import", album, *CONSENT, status=1).stderr
    assert written(site) == before


def test_flat_folder_of_photos_is_explained(site):
    result = site.cli("people", "import", ORL["s5"][0].parent, *CONSENT, status=1)
    assert "Give each person a folder" in result.stderr


def test_only_reinstating_brings_back_someone_revoked(site, tmp_path):
    site.enrol("s5")
    site.cli("people", "revoke", "S5")
    site.cli("people", "import", orl_album(tmp_path / "staff", ["s5"]), *CONSENT, status=1)
    site.cli("enroll", "S5", ORL["s5"][8], *CONSENT, "--replace", status=1)
    assert everyone(site) == {"s5": ("revoked", 4)}
    assert site.json("identify", ORL["s5"][0])[0]["reason"] == "revoked"
    site.cli("people", "reinstate", "s5")
    assert everyone(site) == {"s5": ("active", 4)}


def test_revoked_face_does_not_come_back_under_a_new_id_unless_the_admin_confirms(site):
    site.enrol("s5", "s6")
    site.cli("people", "revoke", "s5")
    again = ("enroll", "twin", ORL["s5"][7], *CONSENT)
    assert "enrolled already, as s5" in site.cli(*again, status=1).stderr
    site.cli(*again, "--look-alike")
    assert everyone(site)["twin"] == ("active", 1)


def test_forgotten_id_does_not_enrol_a_file_name(site):
    site.cli("enroll", *ORL["s5"][:2], *CONSENT, status=2)
    assert written(site) == 0


def test_mistyped_id_revokes_nobody_and_gets_a_hint(site):
    site.cli("enroll", "e17", ORL["s5"][0], "--name", "Anna Berg", *CONSENT)
    assert "Did you mean e17?" in site.cli("people", "revoke", "anna berg", status=1).stderr
    assert everyone(site) == {"e17": ("active", 1)}


def test_full_door_refuses_one_more(site, monkeypatch):
    monkeypatch.setattr(rights, "MAX_PEOPLE", 1)
    site.enrol("s5")
    assert "full" in site.cli("enroll", "s6", ORL["s6"][0], *CONSENT, status=1).stderr


def test_enrol_script_enrols(site):
    script = [sys.executable, ROOT / "tools" / "enroll.py", "-c", site.config]
    subprocess.run([*script, "a", ORL["s5"][0], "--name", "A", *CONSENT], check=True)
    assert everyone(site) == {"a": ("active", 1)}
