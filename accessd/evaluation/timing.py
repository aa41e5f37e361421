"""How long each stage of a decision takes on this machine, on a drawing of a face."""

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass

import numpy as np

from accessd.core.errors import AccessdError
from accessd.evaluation.rig import Rig
from accessd.hardware.frames import Frame
from accessd.recognition import quality
from accessd.recognition.doorway import DWELL_S, FRAME_GAP_S
from accessd.recognition.lookout import STILL_CLOSE, Lookout
from accessd.recognition.matcher import Matcher
from accessd.vision import geometry
from accessd.vision.liveness import Liveness, surroundings
from accessd.vision.sketch import sketch

RUNS = 25
SKETCH_PX = 160
CAMERA_FPS = 30


@dataclass(frozen=True)
class Stages:
    """Seconds for one frame."""

    watch: float
    search: float
    follow: float
    gates: float
    embed: float
    match: float
    liveness: float

    def to_unlock_s(self, frames: int) -> float:
        """From the first frame with a usable face, when it takes this many to judge."""
        waiting_s = _until_next_look(self.watch + self.search + self.follow)
        judging_s = sum(astuple(self)) - self.liveness
        dwell_s = math.ceil(DWELL_S / waiting_s) * waiting_s
        looks_s = (frames - 1) * _until_next_look(judging_s) + judging_s
        return dwell_s + looks_s + frames * self.liveness


def time_stages(rig: Rig, width: int, height: int, people: int) -> Stages:
    detector, embedder, settings = rig.engine.detector, rig.engine.embedder, rig.settings
    side = min(width, height, max(SKETCH_PX, max(width, height) // 4))
    rows, columns = (((room - side) // 2, (room - side + 1) // 2) for room in (height, width))
    image = np.pad(sketch(side), (rows, columns, (0, 0)), mode="edge")
    frame, lookout = Frame(np.zeros_like(image), 0), Lookout(settings, detector)
    min_width_px = lookout.close_px(frame) * STILL_CLOSE
    if not (faces := detector.find(image, side / 4)):
        raise AccessdError(f"No face shows in {width}x{height} pixels. Correct the camera's size.")
    face = detector.refine(image, faces[0]) or faces[0]
    aligned = geometry.align(image, face)
    vector = embedder.embed(aligned).vector
    matcher = Matcher(rig.engine.calibration, settings.stranger_rate)
    others = np.random.default_rng(0).standard_normal((people, 1, len(vector)), np.float32)
    matcher.gallery.put_all(range(people), others)
    liveness = Liveness(rig.runtime) if settings.liveness else None
    lookout.faces(frame)
    return Stages(
        median_s(lambda: lookout.faces(frame)),
        median_s(lambda: detector.find(image, min_width_px)),
        median_s(lambda: detector.follow(image, face) or detector.refine(image, face)),
        median_s(lambda: quality.aligned_or_flaw(image, face)),
        median_s(lambda: embedder.embed(aligned)),
        median_s(lambda: matcher.match([vector])),
        median_s(lambda: liveness.score(surroundings(image, face))) if liveness else 0,
    )


def median_s(work: Callable[[], object]) -> float:
    """By the wall clock, which is what someone at the door waits by."""
    times = []
    for _ in range(RUNS):
        began_s = time.perf_counter()
        work()
        times.append(time.perf_counter() - began_s)
    return statistics.median(times)


def _until_next_look(work_s: float) -> float:
    return max(work_s, math.ceil(FRAME_GAP_S * CAMERA_FPS) / CAMERA_FPS)
