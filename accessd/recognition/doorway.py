"""Who in the picture is approaching the door, and which approach each frame belongs to."""

import math
from dataclasses import dataclass, replace

from accessd.config.settings import RecognitionSettings
from accessd.core.events import Reason
from accessd.core.policy import Evidence
from accessd.hardware.frames import Frame
from accessd.recognition import quality
from accessd.recognition.approach import FRAMES_PER_JUDGEMENT, Approach, Glimpse
from accessd.recognition.engine import Engine
from accessd.recognition.matcher import Matcher
from accessd.recognition.tracking import GONE_S, Track, Tracker
from accessd.vision.faces import Face, Floats
from accessd.vision.liveness import Liveness, surroundings

# About ten frames a second, with room for jitter. Frames closer together add nothing new.
FRAME_GAP_S = 0.085
DWELL_S = 0.19
# Without these two, a face at the limit would come and go, and two equal faces would take turns.
STILL_CLOSE = 0.8
STILL_NEAREST = 1.1
# How often to check that a decided face is the same one: the next in a queue takes the same spot.
RECHECK_S = 0.5


@dataclass(eq=False)
class Visit:
    approach: Approach
    track: Track | None  # None once its place in the picture has gone to someone else
    seen: Frame
    embedded_s: float = -math.inf
    split: bool = False  # whether it has shared a track with another visit

    @property
    def is_stray(self) -> bool:
        """One odd frame in someone's approach is a bad picture, not another person."""
        stayed = self.track is not None and self.approach.frames > FRAMES_PER_JUDGEMENT
        return self.split and self.approach.glimpses < 2 and not stayed

    def stamped(self, outcome: Evidence | None) -> list[Evidence]:
        when = self.seen
        return [replace(outcome, seen_s=when.time_s, position_s=when.position_s)] if outcome else []


class Doorway:
    def __init__(
        self,
        settings: RecognitionSettings,
        engine: Engine,
        matcher: Matcher,
        liveness: Liveness | None,
    ) -> None:
        self._settings = settings
        self._engine = engine
        self._matcher = matcher
        self._liveness = liveness
        self._tracker = Tracker()
        self._visits: list[Visit] = []
        self._nearest: Track | None = None
        self._looked_s = -math.inf

    def observe(self, frame: Frame) -> list[Evidence]:
        """The outcomes that this frame brings, one for each approach."""
        if frame.time_s - self._looked_s < FRAME_GAP_S:
            return []
        self._looked_s = frame.time_s
        tracks = self._tracker.update(self._faces_at_the_door(frame), frame.time_s)
        for visit in self._visits:
            if visit.track in tracks:
                visit.seen = frame
        outcomes = self._end([v for v in self._visits if frame.time_s - v.seen.time_s >= GONE_S])
        if nearest := self._nearest_person(frame, tracks):
            outcomes += self._attend(frame, *nearest)
        return outcomes

    def finish(self) -> list[Evidence]:
        """No more frames will come."""
        return self._end(self._visits)

    def _faces_at_the_door(self, frame: Frame) -> list[Face]:
        height, width = frame.image.shape[:2]
        zone, min_width_px = self._settings.zone, self._close_px(frame) * STILL_CLOSE
        return [
            face
            for face in self._engine.detector.find(frame.image, min_width_px)
            if face.width >= min_width_px
            and zone.holds(face.centre[0] / width, face.centre[1] / height)
        ]

    def _close_px(self, frame: Frame) -> float:
        return self._settings.close * float(max(frame.image.shape[:2]))

    def _nearest_person(self, frame: Frame, tracks: list[Track]) -> tuple[Track, Face] | None:
        """Nobody behind them is judged, even if they hide their face: the door opens for them."""
        for track in sorted(tracks, key=self._nearness, reverse=True):
            face = self._engine.detector.refine(frame.image, track.face)
            if face and quality.is_face(face):
                self._nearest, track.is_person = track, True
                return track, face
            covered = face is not None and quality.may_be_covered_face(face)
            printed = any(_is_on_chest(track.face, other.face) for other in tracks)
            if (track.is_person or covered) and not printed:
                return None
        return None

    def _nearness(self, track: Track) -> float:
        return track.face.size * (STILL_NEAREST if track is self._nearest else 1)

    def _attend(self, frame: Frame, track: Track, face: Face) -> list[Evidence]:
        visit = next((visit for visit in self._visits if visit.track is track), None)
        if visit is None:
            if not self._has_stopped_by(frame, track, face):
                return []
            visit = self._begin(frame, track)
        if visit.approach.decided and frame.time_s - visit.embedded_s < RECHECK_S:
            return []
        vector = quality.vector_or_flaw(frame.image, face, self._engine.embedder)
        if isinstance(vector, Reason):
            visit.embedded_s = frame.time_s
            return visit.stamped(visit.approach.add(vector))
        visit = self._owner(vector, visit, frame, track)
        visit.track, visit.seen, visit.embedded_s = track, frame, frame.time_s
        around = surroundings(frame.image, face) if self._liveness else []
        outcome = visit.approach.add(Glimpse(vector, self._liveness, around))
        if outcome:
            if outcome.person_key is not None and outcome.person_key == track.last_recognised:
                return []  # they only looked like someone else for a moment
            track.last_recognised = outcome.person_key
        return visit.stamped(outcome)

    def _has_stopped_by(self, frame: Frame, track: Track, face: Face) -> bool:
        if face.width < self._close_px(frame) or not quality.is_facing(face):
            track.facing_since_s = None
            return False
        if track.facing_since_s is None:
            track.facing_since_s = frame.time_s
        return frame.time_s - track.facing_since_s >= DWELL_S

    def _owner(self, vector: Floats, visit: Visit, frame: Frame, track: Track) -> Visit:
        """Place only suggests whose frame this is: people swap places, and tracks break."""

        def fits(candidate: Visit) -> bool:
            return candidate.approach.likeness(vector) >= self._engine.calibration.same_person

        if fits(visit):
            return visit
        lost = (other for other in self._visits if other.track is None or other.seen is not frame)
        owner = next(filter(fits, lost), None)
        if owner is None and not visit.approach.glimpses and not visit.approach.decided:
            return visit
        owner = owner or self._begin(frame, track)
        visit.track = None
        visit.split = owner.split = True
        return owner

    def _begin(self, frame: Frame, track: Track) -> Visit:
        self._visits.append(Visit(Approach(self._matcher), track, frame))
        return self._visits[-1]

    def _end(self, visits: list[Visit]) -> list[Evidence]:
        self._visits = [visit for visit in self._visits if visit not in visits]
        real = [visit for visit in visits if not visit.is_stray]
        return [outcome for visit in real for outcome in visit.stamped(visit.approach.end())]


def _is_on_chest(lower: Face, upper: Face) -> bool:
    across, down = (a - b for a, b in zip(lower.centre, upper.centre, strict=True))
    return abs(across) < upper.size and upper.size < down < 4 * upper.size
