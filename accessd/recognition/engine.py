"""The detector, embedder and calibration that the settings ask for."""

import json
from dataclasses import dataclass

import cv2

from accessd.config.settings import Settings
from accessd.core.errors import AccessdError
from accessd.recognition import calibration
from accessd.recognition.calibration import Calibration, FittedTail
from accessd.store import faces
from accessd.store.database import Database
from accessd.vision import models
from accessd.vision.cascade import Cascade
from accessd.vision.eigenfaces import Eigenfaces
from accessd.vision.faces import Detector, Embedder
from accessd.vision.runtime import Runtime
from accessd.vision.sface import SFace
from accessd.vision.yunet import YuNet


class NotTrainedError(AccessdError):
    pass


@dataclass(frozen=True)
class Engine:
    detector: Detector
    embedder: Embedder
    calibration: Calibration


def runtime_for(settings: Settings) -> Runtime:
    recognition = settings.recognition
    return Runtime(recognition.models_folder, settings.state_dir, recognition.threads)


def open_detector(settings: Settings) -> Detector:
    cv2.setNumThreads(settings.recognition.threads)
    if settings.recognition.detector_name == "cascade":
        return Cascade()
    return YuNet(runtime_for(settings).load(models.YUNET))


def open_engine(settings: Settings, db: Database) -> Engine:
    detector_name = settings.recognition.detector_name
    if settings.recognition.engine == "onnx":
        detector, sface = open_detector(settings), runtime_for(settings).load(models.SFACE)
        return Engine(detector, SFace(sface), calibration.SFACE[detector_name])
    fix = "Run `accessd train eigenfaces`, on the enrolled faces or a folder of photos."
    if (trained := faces.basis(db)) is None:
        raise NotTrainedError(f"The eigenfaces are not trained. {fix}")
    basis, tail = Eigenfaces.from_bytes(trained[0]), FittedTail(**json.loads(trained[1]))
    if tail.detector != detector_name:
        raise NotTrainedError(f"The eigenfaces were trained with another detector. {fix}")
    return Engine(open_detector(settings), basis, tail)
