"""Sitting for the camera: a few good, varied, live frames of whoever stands at the door."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from accessd.admin.enrolment import Enroller
from accessd.admin.portraits import Upload
from accessd.config.settings import Settings
from accessd.core.errors import AccessdError
from accessd.core.events import Reason
from accessd.messaging import control, viewfinder
from accessd.recognition import quality, stills
from accessd.recognition.approach import MIN_LIVENESS
from accessd.recognition.engine import runtime_for
from accessd.vision.faces import Floats, Image, unit
from accessd.vision.liveness import Liveness, surroundings

PROMPTS = (
    "Look straight at the camera.",
    "Turn your head a little to the left.",
    "Now a little to the right.",
    "Look at the camera again, and lift your chin a little.",
    "Smile.",
)
MIN_FRAMES = 3
# A prompt lasts the shorter time if a frame then differs from all before it, and else the longer.
PROMPT_S = (1.0, 2.5)
FRAME_GAP_S = 0.2
VARIED = 0.92
SAME_PICTURE = 0.9995
WAIT_S = 45.0
HINT_S = 3.0
HINTS = {
    Reason.NO_FACE: "Nobody is at the door. Stand where you would to enter.",
    Reason.TOO_SMALL: "Come closer.",
    Reason.SEVERAL_FACES: "Only one person, please.",
    Reason.TURNED_AWAY: "Turn back towards the camera a little.",
    Reason.TOO_DARK: "The face is too dark. Turn on a light.",
    Reason.TOO_BRIGHT: "The face is overexposed. Shade the camera.",
    Reason.BLURRED: "Hold still.",
    Reason.UNCLEAR_FACE: "The face is unclear. Take off any mask or sunglasses.",
    Reason.NOT_LIVE: "That looks like a picture of a face. The person must be there.",
}

Frames = Iterable[tuple[float, Image]]  # each with its time


@dataclass(frozen=True, eq=False)
class _Shot:
    image: Image
    vector: Floats

    def likeness(self, others: list["_Shot"]) -> float:
        return max((float(each.vector @ self.vector) for each in others), default=0)


def door_frames(settings: Settings, operator: str = "") -> Iterator[tuple[float, Image]]:
    if settings.is_hub:
        raise AccessdError("A hub has no camera, and no picture crosses the broker. Use photos.")
    control.ask(settings.state_dir, control.Request(command="watch"))  # says if none is running
    for image in viewfinder.pictures(settings.state_dir, operator):
        yield time.monotonic(), image


class Sitting:
    def __init__(self, settings: Settings, enroller: Enroller) -> None:
        self._settings, self._enroller = settings.recognition, enroller
        self._liveness = Liveness(runtime_for(settings)) if self._settings.liveness else None

    def take(
        self, frames: Frames, say: Callable[[str], None], least: int = MIN_FRAMES
    ) -> list[Upload]:
        shots, flaws = self._prompted(frames, say)
        taken = shots[:1]
        while shots and len(taken) < len(PROMPTS):
            most_unlike = min(shots, key=lambda shot: shot.likeness(taken))
            if most_unlike.likeness(taken) >= SAME_PICTURE:
                break
            taken.append(most_unlike)
        if len(taken) < least:
            raise AccessdError(
                f"Nothing was saved: {len(taken)} of the {least} frames needed were good. "
                f"{_cause(shots, flaws)}"
            )
        pictures = (cv2.imencode(".bmp", each.image)[1].tobytes() for each in taken)
        return [Upload(f"frame {number}", each) for number, each in enumerate(pictures, 1)]

    def _prompted(
        self, frames: Frames, say: Callable[[str], None]
    ) -> tuple[list[_Shot], Counter[Reason]]:
        shots: list[_Shot] = []
        flaws: Counter[Reason] = Counter()
        prompts, earlier = iter(PROMPTS), 0  # shots from before this prompt
        began_s = asked_s = spoke_s = shot_s = -math.inf
        for now_s, image in frames:
            if began_s == -math.inf:
                began_s = asked_s = spoke_s = now_s
                say(next(prompts))
            if now_s - began_s > WAIT_S:
                break
            if now_s - shot_s < FRAME_GAP_S:
                continue
            if isinstance(shot := self._shot(image), Reason):
                flaws[shot] += 1
                if now_s - spoke_s >= HINT_S:
                    spoke_s = now_s
                    say(f"  {HINTS[shot]}")
                continue
            shots.append(shot)
            shot_s, is_alike = now_s, shot.likeness(shots[:earlier]) > VARIED
            if now_s - asked_s >= PROMPT_S[is_alike]:
                if (prompt := next(prompts, None)) is None:
                    break
                say(prompt)
                earlier, asked_s, spoke_s = len(shots), now_s, now_s
        return shots, flaws

    def _shot(self, image: Image) -> _Shot | Reason:
        """Only someone at the door itself: a passer-by has not consented."""
        found = stills.prominent_faces(image, self._enroller.detector, every_rival=True)
        if flaw := stills.enrolment_flaw(found):
            return flaw
        face, (height, width) = found[0], image.shape[:2]
        if not self._settings.zone.holds(face.centre[0] / width, face.centre[1] / height):
            return Reason.NO_FACE
        if face.width < self._settings.close * max(height, width):
            return Reason.TOO_SMALL
        if isinstance(aligned := quality.aligned_or_flaw(image, face), Reason):
            return aligned
        if self._liveness and self._liveness.score(surroundings(image, face)) < MIN_LIVENESS:
            return Reason.NOT_LIVE
        if (embedder := self._enroller.embedder) is None:  # the eigenfaces are untrained
            grey = quality.middle(aligned).ravel()
            return _Shot(image, unit(grey - np.mean(grey)))
        embedding = embedder.embed(aligned)
        return _Shot(image, embedding.vector) if embedding.is_face else Reason.UNCLEAR_FACE


def _cause(shots: list[_Shot], flaws: Counter[Reason]) -> str:
    if shots and flaws.keys() <= {Reason.NO_FACE}:
        return "They did not move, or left too soon."
    if flaws:
        return HINTS[max(flaws, key=lambda flaw: (flaw is not Reason.NO_FACE, flaws[flaw]))]
    return "The door shows no pictures. A recording plays once. See `accessd doctor camera`."
