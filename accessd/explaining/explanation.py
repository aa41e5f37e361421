"""One photo, followed from its pixels to the door's verdict."""

import math
from dataclasses import dataclass

from accessd.admin.check import BECAUSE
from accessd.admin.desk import Desk
from accessd.core.events import EventType, Reason
from accessd.core.people import Person
from accessd.evaluation.identify import Identification, Identifier
from accessd.recognition import quality, stills
from accessd.recognition.engine import Engine
from accessd.recognition.pipeline import Pipeline
from accessd.store import people
from accessd.vision import geometry, photos
from accessd.vision.eigenfaces import Eigenfaces, normalised
from accessd.vision.faces import Face, Floats, Image

CANDIDATES = 5
SHOWN_PX = 640
REBUILT_FROM = (1, 2, 5, 10, 20, 40)


@dataclass(frozen=True)
class Candidate:
    person: Person
    similarity: float
    score: float

    @property
    def distance(self) -> float:
        """Between the two unit vectors."""
        return math.sqrt(max(0, 2 - 2 * self.similarity))


@dataclass(frozen=True)
class FaceSpace:
    basis: Eigenfaces
    face: Floats  # normalised
    rebuilt: dict[int, Floats]  # by the number of eigenfaces
    distance: float  # from it

    @classmethod
    def of(cls, basis: Eigenfaces, aligned: Image) -> "FaceSpace":
        face, most = normalised(aligned), len(basis.components)
        counts = [*(count for count in REBUILT_FROM if count < most), most]
        rebuilt = {count: basis.rebuilt(face, count) for count in counts}
        return cls(basis, face, rebuilt, float(basis.distance(face)))


@dataclass(frozen=True)
class Explanation:
    engine: Engine
    picture: Image
    faces: list[Face]  # in that picture, the one that was judged first
    aligned: Image | None
    found: Identification
    candidates: list[Candidate]
    enrolled: int
    threshold: float
    shortfall: str | None
    face_space: FaceSpace | None

    @property
    def verdict(self) -> str:
        reason, person = self.found.evidence.reason, self.found.person
        if advice := quality.ADVICE.get(reason):
            return f"The door would not judge this photo. {advice}"
        if not self.candidates:
            return "The door would stay locked: nobody's face is enrolled."
        best, needed = self.candidates[0], f"the threshold of {self.threshold:.3f}"
        scored = f"{best.person.name} scores {best.score:.3f}"
        if reason is Reason.LOOK_ALIKE:
            return (
                f"The door would ask for a PIN or card. {scored}, above {needed}, but someone else "
                "who is enrolled is too like this face or like them."
            )
        if person is None:
            return f"The door would stay locked. At best, {scored}, below {needed}."
        passed = f"{scored}, and nobody else reaches {needed}"
        if reason in (Reason.PIN_REQUIRED, Reason.CARD_REQUIRED):
            return f"The door would also ask for a PIN or card. {passed}."
        if reason in BECAUSE:
            return f"The door would stay locked. {passed}, but {BECAUSE[reason]}."
        return f"The door would open. {passed}."

    def as_json(self) -> dict[str, object]:
        person, space = self.found.person, self.face_space
        return {
            "person": person and person.id,
            "reason": self.found.evidence.reason,
            "verdict": self.verdict,
            "faces": len(self.faces),
            "threshold": round(self.threshold, 3),
            "closest": [
                {"person": each.person.id, "name": each.person.name}
                | {key: round(getattr(each, key), 3) for key in ("score", "similarity", "distance")}
                for each in self.candidates
            ],
            "distance_from_face_space": space and round(space.distance, 3),
        }


def explain(desk: Desk, pipeline: Pipeline, photo: bytes) -> Explanation:
    """People are ranked even for a photo that the gates refuse, so it is logged as a search."""
    image, engine, matcher = photos.decode(photo), pipeline.engine, pipeline.matcher
    found = Identifier(desk.settings.rules(), desk.db, pipeline, desk.now()).identify(image)
    faces = stills.prominent_faces(image, engine.detector)
    aligned, candidates, space = geometry.align(image, faces[0]) if faces else None, [], None
    if aligned is not None:
        ranked = matcher.ranking(engine.embedder.embed(aligned).vector, CANDIDATES)
        candidates = [Candidate(people.get(desk.db, key), *each) for key, each in ranked.items()]
        if isinstance(engine.embedder, Eigenfaces):
            space = FaceSpace.of(engine.embedder, aligned)
    with desk.db.transaction():
        desk.record(EventType.SEARCH_MADE, None, {"leads": len(candidates)})
    factor = min(1, SHOWN_PX / max(image.shape[:2]))
    return Explanation(
        engine=engine,
        picture=geometry.scaled(image, factor),
        faces=[face.mapped(factor) for face in faces],
        aligned=aligned,
        found=found,
        candidates=candidates,
        enrolled=len(matcher.gallery),
        threshold=matcher.threshold,
        shortfall=pipeline.shortfall(),
        face_space=space,
    )
