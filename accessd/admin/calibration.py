"""`calibrate`: thresholds for an engine that comes with none, stored for the door to pick up."""

import math
from dataclasses import dataclass
from pathlib import Path

from accessd.admin.desk import Desk
from accessd.core.errors import AccessdError
from accessd.core.events import EventType
from accessd.core.rates import rate_in_words
from accessd.recognition.calibration import MAX_EXTRAPOLATION, Calibration, most_enrolled
from accessd.recognition.engine import open_engine
from accessd.store import engines, people
from accessd.trials import calibrating, tries
from accessd.trials.crowd import Crowd, Plan
from accessd.trials.groups import read_groups
from accessd.trials.survey import Progress, fair, quietly, survey
from accessd.vision.albums import read_album


@dataclass(frozen=True)
class Calibrated:
    people: int
    photos: int
    distinct_pairs: int
    enrolled: int
    stranger_rate: float
    threshold: float
    most_enrolled: int  # for whom the rate is supported
    closest_strangers: tuple[str, str, float]


def calibrate(
    desk: Desk,
    folder: Path,
    groups_file: Path | None = None,
    progress: Progress = quietly,
    *,
    cached: bool = True,
) -> Calibrated:
    recognition, enrolled = desk.settings.recognition, people.count(desk.db)
    if recognition.engine == "onnx" and not recognition.embedder:
        raise AccessdError(
            "The built-in engine comes calibrated, and `accessd evaluate DIR` checks it on your "
            "photos. Calibrating is for eigenfaces, or a model named in recognition.embedder."
        )
    engine, rate = open_engine(desk.settings, desk.db), recognition.stranger_rate
    album = read_album(folder).people
    _check_support(math.comb(len(album), 2), len(album), enrolled, rate)  # before the long wait
    groups = read_groups(groups_file, list(album)) if groups_file else {}
    crowd = Crowd.of(list(album), fair(survey(album, engine, progress, cached=cached), engine))
    calibration = calibrating.calibrate([(crowd, groups)], progress)
    usable = int((crowd.count(crowd.usable) > 0).sum())
    _check_support(calibration.pairs, usable, enrolled, rate)
    _store(desk, engine.embedder.name, calibration, usable)
    threshold, most = calibration.threshold(enrolled, rate), most_enrolled(calibration.pairs, rate)
    photos = int(crowd.usable.sum())
    size = min(len(crowd.eligible(crowd.everyone, 1)) // 2, calibrating.AS_IF_ENROLLED)
    tried = tries.run(crowd, calibration.background, Plan.among(crowd.everyone, size, 1))
    (closest,) = tried.closest_strangers(crowd.names, 1)
    return Calibrated(usable, photos, calibration.pairs, enrolled, rate, threshold, most, closest)


def _check_support(pairs: int, tried: int, enrolled: int, rate: float) -> None:
    if most_enrolled(pairs, rate) >= max(enrolled, 1):
        return
    # With a tenth to spare, for photos that are refused and pairs that never meet.
    needed = math.ceil(math.sqrt(2.2 * max(enrolled, 1) / (MAX_EXTRAPOLATION * rate))) + 1
    raise AccessdError(
        f"{tried:,} usable people cannot support a stranger rate of {rate_in_words(rate)} with "
        f"{enrolled:,} enrolled, and nothing was changed. Give photos of about {needed:,} people, "
        "or loosen recognition.stranger_rate."
    )


def _store(desk: Desk, embedder: str, calibration: Calibration, tried: int) -> None:
    detector = desk.settings.recognition.detector_name
    with desk.db.transaction():
        engines.replace_calibration(desk.db, detector, embedder, calibration.to_json())
        desk.record(EventType.ENGINE_CALIBRATED, None, {"people": tried})
