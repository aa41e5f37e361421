"""From strangers' tries to a table of thresholds that holds for every kind of stranger tried."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from accessd.core.errors import AccessdError
from accessd.core.people import MAX_PEOPLE
from accessd.recognition.background import Background
from accessd.recognition.calibration import Calibration
from accessd.trials import backgrounds, tries
from accessd.trials.crowd import MAX_ENROLLED_SHARE, TRIES, Crowd, Plan
from accessd.trials.survey import Progress, quietly
from accessd.trials.tails import Tail
from accessd.trials.tries import Trials
from accessd.vision.faces import Floats, Ints

SIZES = (1, 2, 3, 4, 6, 10, 25, 50, 100, 300, 1000, 3000, MAX_PEOPLE)
RATES = (1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 0.25)
PHOTOS = (1, 3)
MIN_PEOPLE = 3
MIN_GROUP = 20
# A small gallery shows little of what is usual at its site, and there an unfamiliar camera
# multiplied the rate by up to 90. So its threshold is no lower than that for this many people.
AS_IF_ENROLLED = 100

Groups = Mapping[str, Ints]


@dataclass(frozen=True, eq=False)
class Fold:
    """Some strangers, and the staff that they meet. The tries of several folds are pooled."""

    crowd: Crowd
    staff: Ints
    strangers: Ints


def calibrate(sets: Sequence[tuple[Crowd, Groups]], progress: Progress = quietly) -> Calibration:
    """The first set is the largest. The others stand for cameras that it knows nothing of."""
    crowds = [crowd for crowd, _ in sets]
    main = crowds[0]
    if (enrollable := len(main.eligible(main.everyone, 1))) < MIN_PEOPLE:
        raise AccessdError(
            f"Calibrating needs usable photos of at least {MIN_PEOPLE} people, and hundreds for a "
            f"strict rate; there are {enrollable}."
        )
    space = backgrounds.fit_space(main)
    populations = [
        [Fold(crowd, people, people)]
        for crowd, groups in sets
        for people in (crowd.everyone, *groups.values())
        if len(people) == len(crowd.names) or is_large(crowd, people)
    ]
    table = fit_table(populations, space, progress=progress)
    cohort = backgrounds.fit_cohort(crowds, space)
    return replace(table, background=replace(table.background, cohort=cohort))


def is_large(crowd: Crowd, group: Ints) -> bool:
    return len(crowd.eligible(group, 1)) >= MIN_GROUP


def fit_table(
    populations: Sequence[Sequence[Fold]],
    space: Floats | None = None,
    small: int = AS_IF_ENROLLED,
    effort: int = TRIES,
    progress: Progress = quietly,
) -> Calibration:
    """There is no cohort in these tries. It can only lower a score, so it adds to the margin."""
    main = populations[0]
    cosines = [backgrounds.strangers_cosines(f.crowd, f.staff, f.strangers, space) for f in main]
    background = Background(backgrounds.usual_nearness(np.concatenate(cosines), SIZES), space)
    kinds = progress(list(itertools.product(populations, PHOTOS)), "Trying strangers")
    tails = [_tails(folds, photos, background, effort) for folds, photos in kinds]
    thresholds = {size: _thresholds(tails, size) for size in SIZES}
    for size in (size for size in SIZES if size < small):
        thresholds[size] = np.maximum(thresholds[size], thresholds[AS_IF_ENROLLED]).tolist()
    pairs = max(tail.pairs for tail in tails[0].values())
    limits = _likeness_limits(main)
    return Calibration(pairs, max(tails[0]), 0, *limits, [*RATES], thresholds, background)


def _thresholds(tails: Sequence[dict[int, Tail]], people: int) -> list[float]:
    """The highest that any kind of stranger asks for, from its largest gallery up to this size."""
    nearest = [each[max(size for size in each if size <= people)] for each in tails if each]
    slope = nearest[0].slope
    return [max(tail.threshold(people, rate, slope) for tail in nearest) for rate in RATES]


def _tails(
    folds: Sequence[Fold], photos: int, background: Background, effort: int
) -> dict[int, Tail]:
    eligible = min(len(fold.crowd.eligible(fold.staff, photos)) for fold in folds)
    tails = {}
    for size in (size for size in SIZES if size <= MAX_ENROLLED_SHARE * eligible):
        plans = [Plan([(f.staff, size)], f.strangers, photos, effort // len(folds)) for f in folds]
        trials = Trials.joined(
            [
                tries.run(fold.crowd, background, plan)
                for fold, plan in zip(folds, plans, strict=True)
            ]
        )
        tails[size] = Tail.of(trials.strangers.score, size, trials.pairs())
    return tails


def _likeness_limits(folds: Sequence[Fold]) -> tuple[float, float | None]:
    """Plain cosines that tell one person from two, for frames and for enrolment photos."""
    others = [backgrounds.strangers_cosines(f.crowd, f.staff, f.strangers, None) for f in folds]
    own = np.concatenate([backgrounds.own_cosines(fold.crowd, fold.strangers) for fold in folds])
    common, rare, very_rare = np.quantile(np.concatenate(others), [0.93, 0.997, 0.9999]).tolist()
    low = float(np.quantile(own, 0.05)) if len(own) else common
    return round(min(max(low, common), very_rare), 3), round(rare, 3) if low >= rare else None
