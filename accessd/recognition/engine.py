"""The detector, embedder and calibration that the settings ask for."""

from dataclasses import dataclass

import cv2

from accessd.config.settings import Settings
from accessd.core.errors import AccessdError
from accessd.recognition.calibration import UNCALIBRATED, Calibration, built_in
from accessd.store import engines, site
from accessd.store.database import Database
from accessd.vision import models
from accessd.vision.cascade import Cascade
from accessd.vision.eigenfaces import Eigenfaces
from accessd.vision.faces import Detector, Embedder
from accessd.vision.own_model import OwnModel
from accessd.vision.runtime import Runtime
from accessd.vision.sface import SFace
from accessd.vision.yunet import YuNet


class NotTrainedError(AccessdError):
    pass


class NotSentError(NotTrainedError):
    pass


@dataclass(frozen=True)
class Engine:
    detector: Detector
    embedder: Embedder
    calibration: Calibration
    trained_on: frozenset[str] = frozenset()  # the SHA-256 of photos that the embedder has learnt
    form: str = ""  # of a built-in embedder: forms differ a little in their vectors


def runtime_for(settings: Settings) -> Runtime:
    return Runtime.of(settings.recognition, settings.state_dir)


def open_detector(name: str, runtime: Runtime) -> Detector:
    cv2.setNumThreads(runtime.threads)
    return Cascade() if name == Cascade.name else YuNet(runtime.load(models.YUNET))


def detector_for(settings: Settings) -> Detector:
    return open_detector(settings.recognition.detector_name, runtime_for(settings))


def built_in_engine(detector_name: str, runtime: Runtime) -> Engine:
    detector, sface = open_detector(detector_name, runtime), SFace(runtime.load(models.SFACE))
    return Engine(detector, sface, built_in(detector_name), form=runtime.forms[models.SFACE])


def open_engine(settings: Settings, db: Database, runtime: Runtime | None = None) -> Engine:
    recognition, runtime = settings.recognition, runtime or runtime_for(settings)
    embedder: Embedder
    if recognition.embedder:
        embedder, trained_on = OwnModel(recognition.embedder, runtime.threads), frozenset[str]()
    elif recognition.engine == "onnx":
        return built_in_engine(recognition.detector_name, runtime)
    elif trained := engines.basis(db):
        embedder, trained_on = Eigenfaces.from_bytes(trained[0]), trained[1]
    elif site.is_paired(db):
        raise NotSentError("The hub has sent no eigenfaces. Run `accessd train eigenfaces` there.")
    else:
        raise NotTrainedError(
            "The eigenfaces are not trained. "
            "Run `accessd train eigenfaces`, on the enrolled faces or a folder of photos."
        )
    detector = open_detector(recognition.detector_name, runtime)
    stored = engines.calibration(db, detector.name, embedder.name)
    calibration = Calibration.from_json(stored) if stored else UNCALIBRATED
    return Engine(detector, embedder, calibration, trained_on)
