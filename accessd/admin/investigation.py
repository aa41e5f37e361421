"""Who a photo might show. The answers are leads, and never identifications."""

from dataclasses import dataclass

from accessd.admin.desk import Desk
from accessd.core.errors import AccessdError
from accessd.core.events import EventType, Reason
from accessd.recognition import quality, stills
from accessd.recognition.pipeline import Pipeline
from accessd.store import people
from accessd.vision import crops, geometry, photos

MAX_LEADS = 5
CAUTION = (
    "These are leads, not identifications. The search is set to miss few, so it may offer "
    "someone who only looks similar. Act only on other evidence."
)


@dataclass(frozen=True)
class Lead:
    id: str
    name: str
    status: str
    score: float


@dataclass(frozen=True)
class Search:
    leads: list[Lead]
    threshold: float
    door_threshold: float
    crop: bytes
    warnings: list[str]


def search(desk: Desk, pipeline: Pipeline, photo: bytes) -> Search:
    """Without the door's gates, since an investigator has no better picture. It is not kept."""
    image, engine = photos.decode(photo), pipeline.engine
    if not (faces := stills.prominent_faces(image, engine.detector)):
        raise AccessdError(quality.ADVICE[Reason.NO_FACE])
    warnings = ["There are several faces, and only this one was searched for."] * (len(faces) > 1)
    if isinstance(flaw := quality.aligned_or_flaw(image, faces[0]), Reason):
        warnings.append(
            f"{quality.ADVICE[flaw].partition('.')[0]}, so the leads are even less sure."
        )
    vector = engine.embedder.embed(geometry.align(image, faces[0])).vector
    scores, threshold = pipeline.matcher.leads(vector, MAX_LEADS)
    found = [people.get(desk.db, key) for key in scores]
    # It names nobody: every viewer reads the log, and a lead is no fact.
    with desk.db.transaction():
        desk.record(EventType.SEARCH_MADE, None, {"leads": len(found)})
    leads = [Lead(each.id, each.name, each.status, round(scores[each.key], 3)) for each in found]
    thresholds = round(threshold, 3), round(pipeline.matcher.threshold, 3)
    return Search(leads, *thresholds, crops.encode(image, faces[0]), warnings)
