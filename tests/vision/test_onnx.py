"""OpenCV's own YuNet and SFace, on the published files, are the oracle."""

import cv2
import numpy as np
import pytest

from accessd.recognition import stills
from accessd.vision import geometry, models
from accessd.vision.faces import unit
from accessd.vision.runtime import Runtime
from accessd.vision.sface import SFace
from accessd.vision.yunet import MAX_OVERLAP, MIN_SCORE, YuNet
from tests.support import MODELS, face

SUBJECTS = ["s5", "s6", "s10", "s22", "s35"]


def tinted(subject, scale=1.8):
    """In colour, so that swapped channels show."""
    return (face(subject, scale=scale, across=0.3) * (0.6, 0.8, 1.0)).astype(np.uint8)


def opencv_faces(frame):
    file = str(MODELS / models.YUNET.filename)
    detector = cv2.FaceDetectorYN.create(file, "", frame.shape[1::-1], MIN_SCORE, MAX_OVERLAP)
    return detector.detect(frame)[1]


@pytest.fixture(scope="module")
def opencv():
    return cv2.FaceRecognizerSF.create(str(MODELS / models.SFACE.filename), "")


@pytest.fixture(scope="module")
def yunet(runtime):
    return YuNet(runtime.load(models.YUNET))


@pytest.fixture(scope="module")
def sface(tmp_path_factory):
    floats = Runtime(MODELS, tmp_path_factory.mktemp("floats"), threads=1, allow_int8=False)
    return SFace(floats.load(models.SFACE))


@pytest.mark.parametrize("subject", SUBJECTS)
def test_detection_alignment_and_embedding_equal_opencvs(subject, yunet, sface, opencv):
    frame = tinted(subject)[:470, :630]  # not a multiple of 32
    (ours,), (theirs,) = yunet.detect(frame), opencv_faces(frame)
    box = [ours.x, ours.y, ours.width, ours.height]
    assert [*box, *ours.landmarks.ravel(), ours.score] == pytest.approx(theirs, abs=0.02)
    aligned, their_aligned = geometry.align(frame, ours), opencv.alignCrop(frame, theirs)
    assert cv2.absdiff(aligned, their_aligned).mean() < 0.1
    assert sface.embed(aligned).vector @ unit(opencv.feature(their_aligned)[0]) > 0.9999


@pytest.mark.parametrize("scale", [0.9, 1.8, 4])
@pytest.mark.parametrize("subject", SUBJECTS)
def test_small_search_and_window_see_the_face_that_opencv_sees(
    subject, scale, yunet, sface, opencv
):
    frame = tinted(subject, scale)
    (ours,) = stills.prominent_faces(frame, yunet)
    theirs = opencv.feature(opencv.alignCrop(frame, opencv_faces(frame)[0]))[0]
    assert sface.embed(geometry.align(frame, ours)).vector @ unit(theirs) > 0.88


def test_large_face_is_averaged_when_aligned_not_sampled(yunet):
    (small,) = yunet.detect(face("s5"))
    noise = np.random.default_rng(0).integers(0, 256, (3000, 3000, 3), np.uint8)
    assert geometry.align(noise, small.mapped(5))[40:70, 40:70].std() < 20
