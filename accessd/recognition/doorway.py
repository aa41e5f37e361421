"""Who in the picture is approaching the door, and which approach each frame belongs to."""

import math

from accessd.config.settings import RecognitionSettings
from accessd.core.events import Reason
from accessd.core.policy import Evidence
from accessd.hardware.frames import Frame
from accessd.recognition import quality
from accessd.recognition.approach import Approach, Glimpse
from accessd.recognition.engine import Engine
from accessd.recognition.lookout import Lookout
from accessd.recognition.matcher import Matcher
from accessd.recognition.tracking import GONE_S, Track, Tracker
from accessd.recognition.visit import Visit
from accessd.vision.faces import Face, Floats
from accessd.vision.liveness import Liveness, surroundings

# About ten frames a second, with room for jitter. Frames closer together add nothing new.
FRAME_GAP_S = 0.085
DWELL_S = 0.19
# Without this, two equal faces would take turns.
STILL_NEAREST = 1.1


class Doorway:
    def __init__(
        self,
        settings: RecognitionSettings,
        engine: Engine,
        matcher: Matcher,
        liveness: Liveness | None,
    ) -> None:
        self._lookout = Lookout(settings, engine.detector)
        self._engine = engine
        self._matcher = matcher
        self._liveness = liveness
        self._tracker = Tracker()
        self._visits: list[Visit] = []
        self._nearest: Track | None = None
        self.due_s = -math.inf  # earlier frames are of no use

    def observe(self, frame: Frame) -> list[Evidence]:
        """The outcomes that this frame brings, one for each approach."""
        if frame.time_s < self.due_s:
            return []
        self.due_s = frame.time_s + FRAME_GAP_S
        tracks = self._tracker.update(self._lookout.faces(frame), frame.time_s)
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

    def _nearest_person(self, frame: Frame, tracks: list[Track]) -> tuple[Track, Face] | None:
        """Nobody behind them is judged, even if they hide their face: the door opens for them."""
        for track in sorted(tracks, key=self._nearness, reverse=True):
            visit = self._visit_on(track)
            if visit and visit.is_resting(frame.time_s):
                self._nearest = track
                return None
            # A poster on the wall is looked at only as often as the picture is searched.
            if visit or track.face is not track.looked_at:
                track.look_closely(frame.image, self._engine.detector)
            if (face := track.refined) and quality.is_face(face):
                self._nearest, track.is_person = track, True
                return track, face
            covered = face is not None and quality.may_be_covered_face(face)
            printed = any(_is_on_chest(track.face, other.face) for other in tracks)
            if (track.is_person or covered) and not printed:
                return None
        return None

    def _visit_on(self, track: Track) -> Visit | None:
        return next((visit for visit in self._visits if visit.track is track), None)

    def _nearness(self, track: Track) -> float:
        return track.face.size * (STILL_NEAREST if track is self._nearest else 1)

    def _attend(self, frame: Frame, track: Track, face: Face) -> list[Evidence]:
        if (visit := self._visit_on(track)) is None:
            if not self._has_stopped_by(frame, track, face):
                return []
            visit = self._begin(frame, track)
        if isinstance(aligned := quality.aligned_or_flaw(frame.image, face), Reason):
            return visit.flawed(aligned, frame)
        if (vector := visit.known_vector(aligned)) is None:
            if isinstance(fresh := quality.embedded(aligned, self._engine.embedder), Reason):
                return visit.flawed(fresh, frame)
            vector, visit = fresh, self._owner(fresh, visit, frame, track)
            visit.last_embedded = aligned, vector
        visit.track, visit.seen, visit.checked_s = track, frame, frame.time_s
        around = surroundings(frame.image, face) if self._liveness else []
        outcome = visit.approach.add(Glimpse(vector, self._liveness, around))
        if outcome:
            if outcome.person_key is not None and outcome.person_key == track.last_recognised:
                return []  # they only looked like someone else for a moment
            track.last_recognised = outcome.person_key
        return visit.stamped(outcome)

    def _has_stopped_by(self, frame: Frame, track: Track, face: Face) -> bool:
        if face.width < self._lookout.close_px(frame) or not quality.is_facing(face):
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
