"""`evaluate` with several methods, matchers and detectors, on the ORL faces."""

import base64
import json
import re

import cv2
import numpy as np
import pytest

from accessd.demo.orl import empty_frame
from accessd.vision.baselines import Pixels
from accessd.vision.eigenfaces import inner_face
from tests.evaluation.test_evaluate import PEOPLE, evaluate
from tests.support import DATA, ORL, face, needs_data, orl_album


@pytest.fixture
def album(tmp_path):
    return orl_album(tmp_path / "faces", PEOPLE, photos=5)


def rows(*arguments):
    return [json.loads(line) for line in evaluate(*arguments, "--json").stdout.splitlines()]


def test_methods_share_one_roc_and_the_network_beats_the_landmarks(album, tmp_path):
    page = tmp_path / "report.html"
    methods = ("--method", "Pixels,landmarks", "--method", "eigenfaces,onnx")
    found = {row["method"]: row for row in rows(album, *methods, "--photos", 2, "--report", page)}
    assert list(found) == ["pixels", "landmarks", "eigenfaces", "onnx"]
    assert found["onnx"]["rank1"] == 1 > found["landmarks"]["rank1"] > 1 / 4
    assert all(row["fpir"] <= 0.01 and row["gallery_size"] == 4 for row in found.values())
    roc, *matrices = re.findall(r'base64,([^"]+)"', page.read_text())
    assert len(matrices) == 4 and all(
        f">{name}<" in base64.b64decode(roc).decode() for name in found
    )


def test_each_matcher_has_a_confusion_matrix_with_strangers_and_needs_no_download(
    album, tmp_path, monkeypatch
):
    monkeypatch.setenv("ACCESSD_MODELS", str(tmp_path / "no models"))
    found = rows(
        album, "--method", "eigenfaces", "--matcher", "all", "--photos", 3, "--fpir", "10%"
    )
    assert [row["matcher"] for row in found] == ["nearest", "knn", "linear", "production"]
    for row in found:
        counts = np.array(row["confusion"]["counts"])
        assert row["confusion"]["rows"][-1] == "strangers" and row["rank1"] > 0.9
        assert counts[-1, :-1].sum() == row["fpir_errors"] > 0
        assert np.trace(counts[:-1, :-1]) == row["fnir_tries"] - row["fnir_errors"]
    assert "models fetch" in evaluate(album, "--method", "all", status=1).stderr


def test_first_photos_are_by_number_and_everyone_can_be_enrolled(tmp_path):
    for person, other in (("s5", "s6"), ("s6", "s5")):
        (folder := tmp_path / "faces" / person).mkdir(parents=True)
        for number, photo in ((2, ORL[person][0]), (3, ORL[person][1]), (10, ORL[other][2])):
            (folder / f"{number}.pgm").write_bytes(photo.read_bytes())
    (row,) = rows(folder.parent, "--method", "onnx", "--first", "--gallery-size", 2)
    assert (row["rank1"], row["fnir_tries"], row["fpir"], row["threshold"]) == (0.5, 4, None, None)


def test_detectors_are_counted_on_the_same_photos(album):
    cv2.imwrite(str(album / "s5" / "wall.png"), empty_frame())
    cv2.imwrite(str(album / "s5" / "dim.png"), face("s5") // 4)
    for row in rows(album, "--detector", "cascade,yunet"):
        tallies = {each["condition"]: each for each in row["detection"]}
        assert (tallies["all"]["photos"], tallies["all"]["found"]) == (42, 41)
        assert tallies["pose and light unknown"]["found"] == 0
        assert tallies["frontal, dim"]["photos"] == 1


def test_doors_own_basis_is_used_and_its_trainers_are_left_out(site, album, tmp_path):
    site.set(recognition={"engine": "eigenfaces"})
    untrained = site.json("evaluate", album, "--method", "eigenfaces")[0]
    site.cli("train", "eigenfaces", orl_album(tmp_path / "training", PEOPLE[:4], photos=5))
    trained = site.json("evaluate", album, "--method", "pixels,eigenfaces")
    assert (untrained["embedder"], untrained["people"]) == ("eigenfaces", 8)
    assert [row["people"] for row in trained] == [4, 4]


def test_looser_rate_misses_no_more_staff_despite_the_rule_for_look_alikes(album):
    strict, loose = (rows(album, "--method", "onnx", "--fpir", rate)[0] for rate in ("0", "90%"))
    assert loose["fnir"] <= strict["fnir"]


def test_pixels_score_by_their_mean_squared_error():
    faces = [cv2.resize(cv2.imread(str(ORL[each][0])), (112, 112)) for each in PEOPLE]
    for other in [*faces[1:], faces[0] // 2 + 60]:
        error = np.mean((inner_face(faces[0]) / 255 - inner_face(other) / 255) ** 2)
        cosine = Pixels().embed(faces[0]).vector @ Pixels().embed(other).vector
        assert 2 * (1 - cosine) == pytest.approx(error, rel=0.02)


@pytest.mark.parametrize("method", ["pixels", "landmarks"])
def test_baseline_cannot_be_a_doors_engine(site, method):
    site.set(recognition={"engine": method})
    assert "recognition.engine" in site.cli("run", status=1).stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--method", "fisher"), "'pixels', 'landmarks'"),
        (("--matcher", ","), "'nearest'"),
        (("--fpir", "5"), "under 100%"),
        (("--method", "onnx", "--groups", "groups.csv"), "no --groups"),
    ],
)
def test_wrong_options_are_explained(album, options, words):
    assert words in evaluate(album, *options, status=2).stderr


@needs_data
def test_eigenfaces_reach_their_targets_on_orl():
    protocol = DATA / "faces" / "orl", "--method", "eigenfaces", "--photos", 5, "--first"
    assert rows(*protocol, "--gallery-size", 40)[0]["rank1"] >= 0.95
    assert rows(*protocol, "--gallery-size", 20)[0]["fnir"] <= 0.27
