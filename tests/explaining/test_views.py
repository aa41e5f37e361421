"""`explain` and `people map`, on the ORL faces."""

import csv
import math

import cv2
import numpy as np
import pytest

from accessd.demo.orl import empty_frame
from accessd.explaining import layout
from accessd.vision.faces import unit
from tests.support import ORL, face, orl_album

STAFF = ["s5", "s6", "s10", "s11", "s12", "s16", "s18", "s22"]
CONSENT = ("--consent", "test")


@pytest.fixture
def page(tmp_path):
    return tmp_path / "page.html"


def test_explanation_agrees_with_the_door_and_gives_each_reason(site, page, tmp_path):
    cv2.imwrite(wall := str(tmp_path / "wall.png"), empty_frame())
    cv2.imwrite(dark := str(tmp_path / "dark.png"), face("s5") // 8)
    assert "nobody's face is enrolled" in site.cli("explain", ORL["s5"][6], "-o", page).stdout
    site.enrol("s5", "s6", "s10")
    site.cli("people", "revoke", "s6")
    for photo, words, closest in (
        (ORL["s5"][6], "would open", ["s5"]),
        (ORL["s6"][6], "but they are revoked", ["s6"]),
        (ORL["s26"][0], "below the threshold", None),
        (dark, "too dark", None),
        (wall, "No face was found", []),
    ):
        (told,), (judged,) = site.json("explain", photo, "-o", page), site.json("identify", photo)
        assert (told["person"], told["reason"]) == (judged["person"], judged["reason"])
        assert words in told["verdict"] and words in page.read_text()
        scores = [each["score"] for each in told["closest"]]
        assert scores == sorted(scores, reverse=True) and judged["score"] in (None, *scores[:1])
        assert closest in (None, [each["person"] for each in told["closest"][:1]])
    assert page.stat().st_mode & 0o077 == 0 and "Face space" not in page.read_text()
    assert len(site.events("search.made")) == 6


def test_eigenfaces_are_shown_and_a_misfiled_photo_is_a_stray(site, page, tmp_path):
    site.set(recognition={"engine": "eigenfaces"})
    album = orl_album(tmp_path / "staff", STAFF, photos=5)
    (album / "s5" / "z.pgm").write_bytes(ORL["s12"][7].read_bytes())
    site.cli("people", "import", album, *CONSENT)
    site.cli("train", "eigenfaces", orl_album(tmp_path / "others", ORL.keys() - STAFF, photos=4))
    (told,) = site.json("explain", ORL["s11"][7], "-o", page)
    assert told["closest"][0]["person"] == "s11" and 0 < told["distance_from_face_space"] < 1
    assert all(words in page.read_text() for words in ("The mean face", "Eigenface 7", "From 120"))
    site.cli("enroll", "s26", ORL["s26"][0], ORL["s6"][0], "--look-alike", *CONSENT)
    (drawn,) = site.json("people", "map", "-o", page)
    strays = {each["person"]: (each["photo"], each["nearer_to"]) for each in drawn["strays"]}
    assert strays == {"s5": (6, "s12"), "s26": (2, "s6")}


def test_map_has_a_cluster_for_each_person_and_marks_look_alikes(site, page, tmp_path):
    assert "nothing to map" in site.cli("people", "map", "-o", page, status=1).stderr
    site.enrol("s5")
    assert site.json("people", "map", "-o", page)[0]["look_alikes"] == []
    site.enrol(*STAFF[1:5])
    name = '=1+1<script>"'
    site.cli("enroll", "twin", *ORL["s6"][5:7], "--name", name, "--look-alike", *CONSENT)
    (drawn,) = site.json("people", "map", "-o", page, "--csv", sheet := tmp_path / "map.csv")
    assert [(set(each["people"]), each["refused"]) for each in drawn["look_alikes"]] == [
        ({"s6", "twin"}, True)
    ]
    assert not drawn["strays"] and "<script" not in page.read_text()
    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
    assert len(rows) == drawn["photos"] and (rows[-1]["name"], rows[-1]["look_alikes"]) == (
        f"'{name}",
        "s6",
    )
    places = [(float(row["x"]), float(row["y"])) for row in rows]
    for row, place in zip(rows, places, strict=True):
        nearest = sorted(range(len(rows)), key=lambda n, here=place: math.dist(here, places[n]))[1]
        assert rows[nearest]["person"] in (row["person"], row["look_alikes"])


def test_neither_command_overwrites_what_is_not_its_own(site, page):
    site.enrol("s5")
    before = site.config.read_bytes()
    assert ".html" in site.cli("explain", ORL["s5"][0], "-o", site.config, status=1).stderr
    assert ".csv" in site.cli("people", "map", "-o", page, "--csv", site.config, status=1).stderr
    assert (
        "state directory" in site.cli("people", "map", "-o", site.state / "a.html", status=1).stderr
    )
    assert site.config.read_bytes() == before


@pytest.mark.parametrize("count", [30, 400])
def test_layout_keeps_kinds_of_people_together(count):
    chance, kind = np.random.default_rng(0), np.arange(count) % 10
    places = layout.spread_out(unit(np.eye(64)[kind] + chance.normal(0, 0.08, (count, 64))))
    apart = np.abs(places[:, None] - places) + np.eye(count) * 1e9
    assert np.mean(kind[apart.argmin(axis=1)] == kind) > 0.8
    assert np.median(apart.min(axis=1)) > 0.45
