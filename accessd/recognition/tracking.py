"""Following faces from frame to frame by where they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from accessd.vision.faces import Detector, Face, Image

GONE_S = 1.0
MAX_MOVE = 0.8  # in face sizes
MAX_GROWTH = 1.5


@dataclass(eq=False)
class Track:
    face: Face
    seen_s: float
    facing_since_s: float | None = None
    is_person: bool = False  # whether a close look has ever confirmed the face
    last_recognised: int | None = None
    looked_at: Face | None = None  # `face`, as it was at the last close look
    refined: Face | None = None  # what that look found

    def look_closely(self, image: Image, detector: Detector) -> None:
        followed = None
        if self.refined and self.looked_at:
            across, down = np.subtract(self.face.centre, self.looked_at.centre).tolist()
            followed = detector.follow(image, self.refined.mapped(1, across, down))
        self.looked_at, self.refined = self.face, followed or detector.refine(image, self.face)


class Tracker:
    def __init__(self) -> None:
        self._tracks: list[Track] = []

    def update(self, faces: Sequence[Face], now_s: float) -> list[Track]:
        """The tracks seen in this frame. The shortest moves are paired first.

        A second out of sight counts as a move of one face: where somebody left the picture, the
        next person walks by.
        """
        moves = [(_move(track.face, face), track, face) for track in self._tracks for face in faces]
        paired: dict[Face, Track] = {}
        for move, track, face in sorted(moves, key=lambda each: each[0] - each[1].seen_s):
            if move <= MAX_MOVE and face not in paired and track not in paired.values():
                paired[face] = track
                track.face, track.seen_s = face, now_s
        new = [Track(face, now_s) for face in faces if face not in paired]
        self._tracks = [track for track in self._tracks if now_s - track.seen_s < GONE_S] + new
        return [*paired.values(), *new]


def _move(before: Face, after: Face) -> float:
    if not 1 / MAX_GROWTH <= after.size / before.size <= MAX_GROWTH:
        return math.inf
    return math.dist(before.centre, after.centre) / before.size
