"""An admin's own embedder: here SFace, rebuilt to want its input in other ways."""

import shutil

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from accessd.config.settings import EmbedderSettings
from accessd.recognition import stills
from accessd.vision import geometry, models
from accessd.vision.graphs.forms import FORMS
from accessd.vision.own_model import OwnModel
from accessd.vision.sface import SFace
from accessd.vision.yunet import YuNet
from tests.support import MODELS, ORL, face, orl_album, outcomes, write_frames

FEEDING = {"size": 224, "channels": "bgr", "mean": 100, "std": 50}
STAFF = ["s5", "s6"]


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    model = onnx.load_from_string(FORMS[models.SFACE][1].of(models.read(models.SFACE, MODELS)))
    graph = model.graph
    constants = {"rgb": np.array([2, 1, 0]), "std": np.float32(50), "mean": np.float32(100)}
    graph.initializer.extend(numpy_helper.from_array(np.array(v), k) for k, v in constants.items())
    undoing = [
        helper.make_node("Transpose", ["picture"], ["planes"], perm=[0, 3, 1, 2]),
        helper.make_node("AveragePool", ["planes"], ["small"], kernel_shape=[2, 2], strides=[2, 2]),
        helper.make_node("Gather", ["small", "rgb"], ["swapped"], axis=1),
        helper.make_node("Mul", ["swapped", "std"], ["spread"]),
        helper.make_node("Add", ["spread", "mean"], [graph.input[0].name]),
    ]
    for node in reversed(undoing):
        graph.node.insert(0, node)
    shape = ["batch", 224, 224, 3]
    graph.input[0].CopyFrom(helper.make_tensor_value_info("picture", onnx.TensorProto.FLOAT, shape))
    onnx.save(model, file := tmp_path_factory.mktemp("model") / "own.onnx")
    return file


@pytest.fixture
def door(site, model_file):
    site.enrol(*STAFF)
    site.set(recognition={"embedder": {"path": str(model_file), **FEEDING}})
    return site


@pytest.fixture
def album(tmp_path):
    return orl_album(tmp_path / "others", ORL.keys() - STAFF, photos=2)


def test_model_is_fed_as_its_settings_say(model_file, runtime):
    frame = (face("s5") * (0.5, 0.8, 1.0)).astype(np.uint8)
    (found,) = stills.prominent_faces(frame, YuNet(runtime.load(models.YUNET)))
    aligned = geometry.align(frame, found)
    expected = SFace(runtime.load(models.SFACE)).embed(aligned).vector
    right, wrong = (
        OwnModel(EmbedderSettings(path=model_file, **FEEDING | {"channels": channels}), 1)
        for channels in ("bgr", "rgb")
    )
    assert right.embed(aligned).vector @ expected > 0.98 > wrong.embed(aligned).vector @ expected
    assert right.name != wrong.name


def test_door_opens_only_once_calibrated_for_a_rate_that_the_data_supports(door, album, tmp_path):
    scene = write_frames(tmp_path / "scene", [face("s5")] * 10)
    assert "cannot support" in door.cli("calibrate", album, status=1).stderr
    door.set(recognition={"stranger_rate": "1 in 1,000"})
    assert outcomes(door.json("replay", scene)) == [("denied", None, "pin_required")]
    (done,) = door.json("calibrate", album)
    assert done["most_enrolled"] == done["distinct_pairs"] * 30 // 1000
    assert outcomes(door.json("replay", scene)) == [("granted", "s5", "recognised")]
    assert len(door.events("engine.calibrated")) == 1
    door.set(recognition={"detector": "cascade"})
    assert "not calibrated" in door.cli("replay", scene).stderr


def test_running_door_takes_up_a_calibration(door, album, start, pi):
    door.set(recognition={"stranger_rate": "1 in 1,000"})
    pi.show(face("s5"))
    start()
    assert door.wait_for("access.denied")["reason"] == "pin_required"
    door.cli("calibrate", album)
    assert door.wait_for("access.granted")["person"] == "s5"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"size": 112}, "it wants `size: 224`"),
        ({"path": "missing.onnx"}, "Cannot read the model"),
        ({"path": "accessd.yaml"}, "is not an ONNX model"),
    ],
)
def test_model_that_does_not_fit_is_explained(door, model_file, change, cause):
    door.set(recognition={"embedder": {"path": str(model_file), **FEEDING, **change}})
    assert cause in door.cli("identify", ORL["s5"][0], status=1).stderr


def test_built_in_calibration_cannot_be_replaced_by_a_weaker_one(site, album):
    assert "comes calibrated" in site.cli("calibrate", album, status=1).stderr


def test_mistake_in_the_folder_or_the_settings_replaces_no_calibration(door, album, model_file):
    door.set(recognition={"stranger_rate": "1 in 1,000"})
    shutil.copytree(album / "s10", album / "again")
    assert "again and s10 are more alike" in door.cli("calibrate", album, status=1).stderr
    shutil.rmtree(album / "again")
    door.set(recognition={"embedder": {"path": str(model_file), **FEEDING, "std": 20_000}})
    assert "mean, std and channels" in door.cli("calibrate", album, status=1).stderr
    assert door.events("engine.") == []


def test_enrolling_past_what_the_calibration_supports_says_so(door, album):
    door.set(recognition={"stranger_rate": "1 in 8,000"})
    assert door.json("calibrate", album)[0]["most_enrolled"] == len(STAFF)
    result = door.cli("enroll", "s10", ORL["s10"][0], "--consent", "test")
    assert "does not open the door" in result.stderr
