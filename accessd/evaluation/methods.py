"""The ladder of methods, from pixels to a network, each as an engine."""

from contextlib import suppress

from accessd.config.settings import RecognitionSettings, Settings
from accessd.evaluation.rig import Rig
from accessd.recognition.calibration import UNCALIBRATED
from accessd.recognition.engine import Engine, NotTrainedError, open_detector, runtime_for
from accessd.trials.cache import cache_folder
from accessd.vision.baselines import Landmarks, Pixels
from accessd.vision.eigenfaces import Untrained
from accessd.vision.faces import Embedder
from accessd.vision.runtime import Runtime

# Those that need no download keep to the detector that needs none.
DETECTORS = {"pixels": "cascade", "landmarks": "yunet", "eigenfaces": "cascade", "onnx": "yunet"}
MATCHERS = {"pixels": "nearest", "landmarks": "nearest"}


def engine_of(method: str, detector: str, door: Settings | None) -> Engine:
    """With the door's own detector, model, basis and calibration, where it has them for that."""
    is_the_doors = door and door.recognition.engine == method
    name = detector or (door and is_the_doors and door.recognition.detector) or DETECTORS[method]
    if door and method in ("eigenfaces", "onnx"):
        own = door.recognition.embedder if method == "onnx" else None
        wanted = {"engine": method, "detector": name, "embedder": own}
        recognition = door.recognition.model_copy(update=wanted)
        with suppress(NotTrainedError):
            return Rig.of_door(door.model_copy(update={"recognition": recognition})).engine
    if method == "onnx":
        return Rig.built_in(name).engine
    runtime = runtime_for(door) if door else Runtime.of(RecognitionSettings(), cache_folder())
    embedder: Embedder = Pixels() if method == "pixels" else Untrained()
    if method == "landmarks":
        embedder = Landmarks(open_detector("yunet", runtime))
    return Engine(open_detector(name, runtime), embedder, UNCALIBRATED)
