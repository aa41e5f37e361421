"""`calibrate`: thresholds for an engine that comes with none, stored for the door to pick up."""

import itertools
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from accessd.admin.desk import Desk
from accessd.core.errors import AccessdError
from accessd.core.events import EventType
from accessd.core.rates import rate_in_words
from accessd.recognition.calibration import Calibration, most_enrolled, reach
from accessd.recognition.engine import open_engine
from accessd.store import engines, people
from accessd.trials import calibrating, tries
from accessd.trials.crowd import USUAL_GALLERY, Crowd, Plan
from accessd.trials.groups import read_groups
from accessd.trials.survey import Progress, fair, quietly, survey
from accessd.vision.albums import read_album

# Of all pairs of people: some photos are refused, and some pairs never meet.
USABLE_PAIRS = 0.9
MAX_THRESHOLD = 0.99


@dataclass(frozen=True)
class Calibrated:
    people: int
    photos: int
    distinct_pairs: int
    enrolled: int
    stranger_rate: float
    threshold: float
    most_enrolled: int  # for whom the rate is supported
    largest_tried: int
    fnir: float | None  # on these photos, enrolled from one
    small_groups: list[str]  # in which the rate was not made to hold


def calibrate(
    desk: Desk,
    folder: Path,
    groups_file: Path | None = None,
    progress: Progress = quietly,
    *,
    cached: bool = True,
) -> Calibrated:
    desk.check_editable()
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
    tried = len(crowd.present)
    _check_support(calibration.pairs, tried, enrolled, rate)
    fnir = _try_out(calibration, crowd, rate)
    with desk.db.transaction():
        content = calibration.to_json()
        engines.replace_calibration(desk.db, engine.detector.name, engine.embedder.name, content)
        desk.record(EventType.ENGINE_CALIBRATED, None, {"people": tried})
    return Calibrated(
        tried,
        int(crowd.usable.sum()),
        calibration.pairs,
        enrolled,
        rate,
        calibration.threshold(enrolled, rate),
        most_enrolled(calibration.pairs, rate),
        calibration.largest_tried,
        fnir,
        [name for name, members in groups.items() if not calibrating.is_large(crowd, members)],
    )


def _check_support(pairs: int, tried: int, enrolled: int, rate: float) -> None:
    if most_enrolled(pairs, rate) >= (size := max(enrolled, 1)):
        return
    fix = f"Give photos of about {_people_needed(size, rate):,} people for {size:,} enrolled"
    if size < USUAL_GALLERY:
        fix += f" ({_people_needed(USUAL_GALLERY, rate):,} for {USUAL_GALLERY})"
    if (odds := int(reach(pairs) * USABLE_PAIRS / size)) >= 4:
        fix += f", or loosen recognition.stranger_rate to 1 in {odds:,}"
    raise AccessdError(
        f"{tried:,} people cannot support a stranger rate of {rate_in_words(rate)}, and nothing "
        f"was changed. {fix}."
    )


def _people_needed(enrolled: int, rate: float) -> int:
    pairs = ((people, int(USABLE_PAIRS * math.comb(people, 2))) for people in itertools.count(2))
    return next(people for people, count in pairs if most_enrolled(count, rate) >= enrolled)


def _try_out(calibration: Calibration, crowd: Crowd, rate: float) -> float | None:
    """The share of staff missed. A calibration that one mistake has made useless is refused."""
    eligible = len(crowd.eligible(crowd.everyone, 1))
    size = min(eligible // 2, USUAL_GALLERY, most_enrolled(calibration.pairs, rate))
    threshold = calibration.threshold(size, rate)
    trials = tries.run(crowd, calibration.background, Plan.among(crowd.everyone, size, 1))
    own, ((one, other, score),) = trials.own_scores(), trials.closest_strangers(crowd.names, 1)
    if calibration.different_people and len(own) and score > np.median(own):
        raise AccessdError(
            f"{one} and {other} are more alike ({score:.2f}) than most people's own photos, and "
            "would set a threshold that few could pass. Nothing was changed. If they are one "
            "person, or twins, remove one folder; otherwise look for a misfiled photo."
        )
    if threshold > MAX_THRESHOLD:
        raise AccessdError(
            f"Different people, such as {one} and {other}, score almost 1, and nothing was "
            "changed. Check their folders, and the mean, std and channels of any "
            "recognition.embedder against the model's documentation."
        )
    return float(np.mean(own < threshold)) if len(own) else None
