from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from accessd.recognition import stills
from accessd.recognition.pipeline import Pipeline
from accessd.vision import geometry, models, tuning
from accessd.vision import runtime as runtimes
from accessd.vision.graphs.forms import FORMS, INT8, REFERENCE, Form
from accessd.vision.network import Network
from accessd.vision.runtime import Runtime
from accessd.vision.sface import SFace
from accessd.vision.yunet import YuNet
from tests.support import MODELS, face, needs_liveness

PLAIN, BLOCKED, _ = FORMS[models.SFACE]


@pytest.fixture(scope="module")
def published():
    return models.read(models.SFACE, MODELS)


def test_every_form_of_sface_gives_the_references_vectors_for_real_faces(published, runtime):
    yunet = YuNet(runtime.load(models.YUNET))
    frames = [(face(f"s{n}") * (0.6, 0.8, 1)).astype(np.uint8) for n in (5, 6, 10, 22, 35)]
    aligned = [geometry.align(each, stills.prominent_faces(each, yunet)[0]) for each in frames]

    def vectors(form):
        sface = SFace(Network(form.of(published), threads=1))
        return np.array([sface.embed(each).vector for each in aligned])

    reference = vectors(REFERENCE)
    for form, least in ((PLAIN, 0.9999), (BLOCKED, 0.9999), (INT8, 0.995)):
        assert (vectors(form) * reference).sum(axis=1).min() > least


@needs_liveness
@pytest.mark.parametrize("model", [models.MINIFASNET_V2, models.MINIFASNET_V1SE])
def test_every_form_of_minifasnet_gives_the_published_files_output(model):
    published, picture = models.read(model, MODELS), face("s5", scale=0.6)[200:280, 280:360]
    (expected,) = Network(published, threads=1).run(picture)
    for form in FORMS[model]:
        assert Network(form.of(published), 1).run(picture)[0] == pytest.approx(expected, abs=1e-3)


def swap_colours(graph):
    first = next(node for node in graph.nodes if node.op_type == "Conv")
    graph.weights[first.input[1]] = graph.weights[first.input[1]][:, ::-1]


def use_unknown_kernel(graph):
    graph.nodes[0].op_type = "FromALaterRelease"


@pytest.mark.parametrize(
    ("last", "times", "chosen"),
    [
        (INT8, [3, 2], "int8"),
        (INT8, [2, 3], "plain"),
        (INT8, [2, 1.95], "plain"),
        (replace(INT8, rewrites=[swap_colours, *INT8.rewrites]), [3, 2], "plain"),
        (Form("new", [use_unknown_kernel]), [3, 2], "plain"),
    ],
    ids=["faster", "slower", "hardly faster", "wrong", "cannot load"],
)
def test_later_form_is_kept_only_if_right_and_clearly_faster(
    published, monkeypatch, last, times, chosen
):
    monkeypatch.setattr(tuning, "_time_s", lambda *_: times.pop(0))
    assert tuning.fastest(published, [PLAIN, last])[0].name == chosen


@pytest.fixture
def offered(monkeypatch):
    """The forms' names, for each time that a model is prepared."""
    offered = []

    def last(published, forms, _on_progress):
        offered.append([form.name for form in forms])
        return forms[-1], forms[-1].of(published)

    monkeypatch.setattr(tuning, "fastest", last)
    return offered


def test_graph_is_prepared_once_and_again_if_it_rots_or_moves(tmp_path, monkeypatch, offered):
    runtime = Runtime(MODELS, tmp_path, threads=1)
    runtime.load(models.YUNET)
    runtime.load(models.YUNET)
    assert len(offered) == 1
    (cached,) = tmp_path.iterdir()
    good = cached.read_bytes()
    cached.write_bytes(good[:90_000] + b"\xff" * 4 + good[90_004:])
    runtime.load(models.YUNET)
    assert (len(offered), cached.read_bytes()) == (2, good)
    monkeypatch.setattr(runtimes.onnxruntime, "__version__", "another")
    runtime.load(models.YUNET)
    assert (len(offered), len(list(tmp_path.iterdir())), cached.exists()) == (3, 1, False)


def test_graph_that_cannot_be_read_is_prepared_again(tmp_path):
    runtime = Runtime(MODELS, tmp_path, threads=1)
    runtime.load(models.YUNET)
    (cached,) = tmp_path.iterdir()
    cached.unlink()
    cached.symlink_to(cached)  # even root cannot read a loop
    runtime.load(models.YUNET)
    assert cached.is_file()


def test_turning_int8_off_holds_though_it_was_chosen_before(tmp_path, offered):
    for allowed, form in ((True, "int8"), (False, "blocked"), (True, "int8")):
        runtime = Runtime(MODELS, tmp_path, 1, allowed)
        runtime.load(models.SFACE)
        assert runtime.forms == {models.SFACE: form}
    assert offered == [["plain", "blocked", "int8"], ["plain", "blocked"]]


def test_preparing_a_model_shows_progress_so_that_a_slow_door_is_not_restarted(site):
    for graph in site.state.glob(f"prepared-{models.SFACE.sha256[0][:8]}-*"):
        graph.unlink()
    beats = Mock()
    with site.desk() as desk:
        Pipeline(desk.settings, desk.db, beats)
    assert beats.call_count > tuning.RUNS
