"""`evaluate` on the ORL faces, with the real models."""

import base64
import json
import re
import shutil

import cv2
import pytest
from click.testing import CliRunner

from accessd.cli.main import main
from accessd.demo.orl import empty_frame
from accessd.evaluation.rig import Rig
from accessd.trials.cache import cache_folder
from accessd.trials.survey import survey
from accessd.vision.albums import read_album
from accessd.vision.sface import SFace
from tests.support import DATA, ORL, needs_data, needs_liveness, orl_album

PEOPLE = ["s5", "s6", "s10", "s11", "s12", "s16", "s18", "s22"]


@pytest.fixture
def album(tmp_path):
    return orl_album(tmp_path / "faces", PEOPLE, photos=4)


def evaluate(*arguments, status=0):
    result = CliRunner().invoke(main, ["evaluate", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def figures(*arguments):
    return json.loads(evaluate(*arguments, "--json").stdout)


def test_rates_come_with_bounds_and_need_no_door(album):
    result = figures(album, "--photos", 2)
    assert (result["gallery_size"], result["fpir"], result["fpir_pairs"]) == (4, 0, 28)
    assert result["fpir_bounds"][1] > 0.1
    assert result["fnir"] < 0.1
    assert result["rank1"] == 1


def test_photos_without_a_face_are_misses(album):
    for person in PEOPLE:
        cv2.imwrite(str(album / person / "wall.png"), empty_frame())
    (album / "s5" / "broken.jpg").write_text("not a photo")
    result = figures(album, "--photos", 3)
    assert result["refused"] == {"no_face": 8, "unreadable": 1}
    assert result["fnir"] > 0.5 > result["rank1"]


def test_someone_who_cannot_be_enrolled_is_named(album):
    (album / "blank").mkdir()
    cv2.imwrite(str(album / "blank" / "wall.png"), empty_frame())
    result = evaluate(album, "--json")
    assert json.loads(result.stdout)["failures_to_enrol"] == 1
    assert "not in the FNIR: 1 of the people (blank)" in result.stderr


def test_second_run_embeds_nothing_and_gives_the_same(album, monkeypatch):
    first = figures(album)
    monkeypatch.delattr(SFace, "embed")
    assert figures(album) == first
    with pytest.raises(AttributeError):
        figures(album, "--no-cache")


def test_cache_shows_no_vector_to_whoever_lacks_the_photo(album):
    (photo, *_) = survey(read_album(album).people, Rig.built_in().engine)
    stored = b"".join(file.read_bytes() for file in cache_folder().glob("vectors-*"))
    secrets = photo.reading.probe.tobytes(), photo.sha256.encode(), bytes.fromhex(photo.sha256)
    assert len(stored) > 32 * 1024 and not any(each in stored for each in secrets)


def test_one_person_in_two_folders_is_pointed_out(album):
    (album / "again").mkdir()
    for photo in ORL["s5"][5:]:
        shutil.copy(photo, album / "again")
    assert "the closest are again and s5" in evaluate(album).stderr


def test_doors_own_rate_is_used_and_its_log_left_alone(site, album):
    site.set(recognition={"stranger_rate": "1 in 4"})
    (loose,), strict = site.json("evaluate", album), figures(album)
    assert loose["threshold"] < strict["threshold"]
    assert site.events() == []


def test_groups_add_up_and_pairs_are_scored(album, tmp_path):
    groups, pairs = tmp_path / "groups.csv", tmp_path / "pairs.txt"
    groups.write_text("".join(f"{who},{'ab'[n < 3]}\n" for n, who in enumerate(PEOPLE)))
    number = {who: sorted(int(f.stem) for f in (album / who).iterdir()) for who in PEOPLE}
    lines = [f"{who} {number[who][0]} {number[who][1]}" for who in PEOPLE]
    lines += [f"{who} {number[who][0]} s5 {number['s5'][0]}" for who in PEOPLE[1:]]
    pairs.write_text("\n".join(lines))
    result = figures(album, "--groups", groups, "--pairs", pairs)
    a, b = result["groups"].values()
    assert (a["people"], b["people"], a["alone"]["fpir_pairs"]) == (5, 3, 10)
    assert a["fnir_tries"] + b["fnir_tries"] == result["fnir_tries"]
    assert (result["accuracy"], result["photo_pairs"]) == (1, 15)


def test_report_stands_alone_and_shows_names_as_text(album, tmp_path):
    name = "<script>$\\x$ 王"
    (album / "s5").rename(album / name)
    (groups := tmp_path / "groups.csv").write_text(f"{name},<b>\ns6,<b>\n")
    evaluate(album, "--groups", groups, "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    charts = [base64.b64decode(s.removeprefix("data:image/svg+xml;base64,")) for s in sources]
    assert len(charts) == 6
    assert sum(b"Access control" in chart for chart in charts) == 3
    assert any("&lt;script&gt;$\\x$ 王".encode() in chart for chart in charts)
    assert "&lt;b&gt;" in page
    assert not re.search("<script|<b>", page)


def test_with_one_photo_each_only_strangers_are_measured(tmp_path):
    album = orl_album(tmp_path / "faces", PEOPLE, photos=1)
    result = figures(album, "--report", tmp_path / "report.html")
    assert (result["fpir"], result["fnir"], result["rank1"]) == (0, None, None)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--gallery-size", 8], "--gallery-size 7 or less"),
        (["--photos", 5], "Use --photos 3 or fewer"),
        (["--report", "missing/report.html"], "Cannot write"),
        (["--groups", "missing.csv"], "missing.csv"),
    ],
)
def test_impossible_request_is_refused_with_advice(album, options, advice):
    assert advice in evaluate(album, *options, status=1).stderr


@needs_data
@needs_liveness
def test_liveness_is_counted_for_each_person(tmp_path):
    for kind in ("live", "print"):
        shutil.copytree(DATA / "spoof" / kind / "0003", tmp_path / "spoof" / kind / "0003")
    result = figures(tmp_path / "spoof", "--report", tmp_path / "report.html")
    counts = [(each["kind"], each["frames_passed"], each["admitted"]) for each in result["people"]]
    assert counts == [("live", 14, True), ("print", 0, False)]
    assert (result["live_failed"], result["print_passed"]) == (0, 0)
    assert "not admitted (1 not_live)" in (tmp_path / "report.html").read_text()
