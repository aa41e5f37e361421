import hashlib
import io

import cv2
import numpy as np
import pytest

from accessd.recognition import quality, stills
from accessd.recognition.engine import open_engine
from accessd.store import engines
from accessd.vision.eigenfaces import Eigenfaces, normalised
from accessd.vision.faces import unit
from tests.support import ORL, face, orl_album, outcomes, write_frames

CONSENT = ("--consent", "test")
STRANGERS = ["s26", "s27", "s34", "s35", "s40"]


@pytest.fixture
def door(site, tmp_path, monkeypatch):
    monkeypatch.setenv("ACCESSD_MODELS", str(tmp_path / "no models"))
    site.set(recognition={"engine": "eigenfaces", "stranger_rate": "1 in 20"})
    return site


@pytest.fixture
def trained(door, tmp_path):
    door.cli("train", "eigenfaces", orl_album(tmp_path / "training", ORL.keys() - STRANGERS))
    return door


def named(door, photos):
    return [result["person"] for result in door.json("identify", *photos)]


def assert_mostly_recognised(door, staff, which):
    answers = [(who, each) for who in staff for each in named(door, ORL[who][which])]
    assert all(each in (who, None) for who, each in answers)
    assert sum(each == who for who, each in answers) > len(answers) / 2


def test_untrained_door_enrols_and_then_trains_on_the_enrolled(door, tmp_path):
    staff = ["s5", "s6", "s10", "s11", "s12", "s16", "s18", "s22"]
    album = orl_album(tmp_path / "staff", staff)
    imported = door.cli("people", "import", album, *CONSENT, status=None)
    assert "train eigenfaces" in imported.stderr
    assert "not trained" in door.cli("identify", ORL["s5"][0], status=1).stderr
    assert door.json("train", "eigenfaces")[0]["people"] == len(staff)
    assert_mostly_recognised(door, staff, slice(7))


def test_enrolling_only_projects_and_unseen_photos_are_recognised(trained, tmp_path):
    with trained.desk() as desk:
        basis = engines.basis(desk.db)
        staff = ["s5", "s6", "s10", "s11", "s12"]
        trained.cli("people", "import", orl_album(tmp_path / "staff", staff), *CONSENT, status=None)
        assert engines.basis(desk.db) == basis
    assert_mostly_recognised(trained, staff, slice(7, None))
    strangers = named(trained, [photo for subject in STRANGERS for photo in ORL[subject]])
    assert sum(person is not None for person in strangers) <= len(strangers) / 20


def test_no_face_opens_the_door_at_a_rate_that_cannot_be_promised(trained, tmp_path):
    trained.enrol("s6", "s5", "s10", "s11", "s12")
    trained.set(recognition={"stranger_rate": "1 in 10,000"})
    scene = write_frames(tmp_path / "scene", [face("s6", 0)] * 10)
    assert outcomes(trained.json("replay", scene)) == [("denied", None, "pin_required")]
    assert "does not open the door" in trained.cli("replay", scene).stderr


def test_distance_from_face_space_rejects_what_is_not_a_face(trained):
    with trained.desk() as desk:
        engine = open_engine(desk.settings, desk.db)
    frames = [face(subject) for subject in STRANGERS]
    found = [stills.prominent_faces(frame, engine.detector)[0] for frame in frames]
    real = [quality.aligned_or_flaw(*each) for each in zip(frames, found, strict=True)]
    noise = np.random.default_rng(0).integers(0, 256, (5, 28, 28, 3), np.uint8)
    others = [cv2.resize(each, (112, 112)) for each in noise]
    assert all(engine.embedder.embed(each).is_face for each in real)
    assert not any(engine.embedder.embed(each).is_face for each in others)


def test_changing_the_engine_needs_no_new_photos(trained, monkeypatch, runtime):
    trained.enrol("s5", "s6")
    monkeypatch.setenv("ACCESSD_MODELS", str(runtime.models_dir))
    trained.set(recognition={"engine": "onnx"})
    assert named(trained, [ORL[subject][-1] for subject in ("s5", "s6", "s26")]) == [
        "s5",
        "s6",
        None,
    ]


def test_too_few_people_to_train_on_is_explained(door):
    door.enrol("s5", "s6")
    assert "at least 3 people" in door.cli("train", "eigenfaces", status=1).stderr


def test_calibrating_leaves_out_the_people_that_were_trained_on(trained, tmp_path):
    trained.set(recognition={"stranger_rate": "1 in 5"})
    refusal = trained.cli("calibrate", tmp_path / "training", status=1).stderr
    assert "trained on these people" in refusal
    everyone = orl_album(tmp_path / "everyone", ORL.keys())
    assert trained.json("calibrate", everyone)[0]["people"] == len(STRANGERS)
    assert trained.json("evaluate", everyone)[0]["people"] == len(STRANGERS)


def test_triplet_loss_gives_another_embedder_that_recognises_too(trained, tmp_path):
    trained.enrol(*(staff := ["s5", "s6", "s10", "s11", "s12"]))
    with trained.desk() as desk:
        before = open_engine(desk.settings, desk.db).embedder.name
        trained.cli("train", "eigenfaces", tmp_path / "training", "--triplet")
        assert open_engine(desk.settings, desk.db).embedder.name != before
    assert_mostly_recognised(trained, staff, slice(7, None))


def test_basis_with_a_weight_for_each_component_keeps_its_name_and_its_vectors():
    chance, picture = (
        np.random.default_rng(0),
        cv2.resize(cv2.imread(str(ORL["s5"][0])), (112, 112)),
    )
    mean, components, weights = (chance.random(shape, "f4") for shape in (1920, (8, 1920), 8))
    np.savez(stored := io.BytesIO(), mean, components, weights, 0.5)
    basis = Eigenfaces.from_bytes(stored.getvalue())
    assert basis.name == f"eigenfaces-{hashlib.sha256(components.tobytes()).hexdigest()[:12]}"
    wanted = unit(components @ (normalised(picture) - mean) * weights)
    assert basis.embed(picture).vector == pytest.approx(wanted, abs=1e-5)
