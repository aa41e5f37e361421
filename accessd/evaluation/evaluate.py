"""The door's error rates on a folder of people."""

from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from accessd.core.errors import AccessdError
from accessd.core.events import Reason
from accessd.core.people import MAX_PEOPLE
from accessd.evaluation import pairs
from accessd.evaluation.curves import Costs, Curve, Point
from accessd.evaluation.rates import Rates
from accessd.recognition.engine import Engine
from accessd.trials import tries
from accessd.trials.crowd import MAX_ENROLLED_SHARE, TRIES, USUAL_GALLERY, Crowd, Plan
from accessd.trials.groups import read_groups
from accessd.trials.survey import Progress, fair, quietly, survey
from accessd.vision.albums import read_album
from accessd.vision.faces import Ints

SWEPT_SIZES = (1, 2, 5, 10, 25, 50, 100, 250, 1000, 2500, MAX_PEOPLE)


@dataclass(frozen=True)
class Request:
    folder: Path
    rate: float
    costs: Costs
    gallery_size: int | None = None
    photos: int = 1
    groups: Path | None = None
    pairs: Path | None = None
    cached: bool = True


@dataclass(frozen=True)
class GroupRates:
    people: int
    among_all: Rates
    alone: Rates | None  # in galleries of this group only, where it is large enough
    alone_size: int | None


class Evaluation:
    def __init__(self, request: Request, engine: Engine, progress: Progress = quietly) -> None:
        self.request, self.engine, self._progress = request, engine, progress
        album = read_album(request.folder)
        names = list(album.people)
        # What can be refused quickly comes before the long wait.
        self._groups = read_groups(request.groups, names) if request.groups else {}
        listed = pairs.read_pairs(request.pairs, album.people) if request.pairs else None
        self._check_size(len(names) - 1, f"the people number {len(names):,}")
        surveyed = survey(album.people, engine, progress, cached=request.cached)
        kept = fair(surveyed, engine)
        self.left_out = len(album.loose) + len(surveyed) - len(kept)
        self.refused = {photo.file: photo.reading.flaw for photo in kept if photo.reading.flaw}
        self.without_photos = [name for name, files in album.people.items() if not files]
        self.crowd = Crowd.of(names, kept)
        self.people = len({photo.person for photo in kept})
        most = self._most_enrolled(self.crowd.everyone)
        if (best := int(self.crowd.count(self.crowd.enrollable).max())) < request.photos > 1:
            raise AccessdError(
                f"Nobody has {request.photos} usable photos. Use --photos {max(best - 1, 1)} or "
                "fewer, which leaves one to try."
            )
        self._check_size(most, "too few people have enough usable photos")
        self.size = request.gallery_size or min(USUAL_GALLERY, (most + 1) // 2)
        self.threshold = engine.calibration.threshold(self.size, request.rate)
        self.trials = self._run(self.crowd.everyone, self.size, TRIES)
        self.rates = Rates.of(self.trials, self.threshold)
        self.curve = Curve(self.trials) if len(self.trials.staff) else None
        background = engine.calibration.background
        self.pairs = listed and pairs.accuracy(
            listed, pairs.similarities(listed, surveyed, background)
        )

    @property
    def shortfall(self) -> str | None:
        return self.engine.calibration.shortfall(self.size, self.request.rate)

    def failures_to_enrol(self) -> list[str]:
        """People with enough photos, of which enrolment refuses too many."""
        crowd, needed = self.crowd, self.request.photos
        has_enough = np.bincount(crowd.owner, minlength=len(crowd.names)) >= needed
        failed = has_enough & (crowd.count(crowd.enrollable) < needed)
        return [crowd.names[person] for person in np.flatnonzero(failed)]

    def ungrouped(self) -> set[int]:
        grouped = {person for members in self._groups.values() for person in members.tolist()}
        return set(self.crowd.owner.tolist()) - grouped if grouped else set()

    @cached_property
    def operating_points(self) -> dict[str, Point]:
        return self.curve.operating_points(self.request.costs) if self.curve else {}

    @cached_property
    def groups(self) -> dict[str, GroupRates]:
        results = {}
        for name, members in self._progress(list(self._groups.items()), "Trying groups"):
            size = min(self.size, int(MAX_ENROLLED_SHARE * self._most_enrolled(members)))
            alone = self._rates(members, size, TRIES) if size else None
            among_all = Rates.of(self.trials.by(members), self.threshold)
            results[name] = GroupRates(len(members), among_all, alone, size or None)
        return results

    def by_gallery_size(self) -> dict[int, Rates]:
        everyone = self.crowd.everyone
        most = MAX_ENROLLED_SHARE * self._most_enrolled(everyone)
        sizes = [size for size in SWEPT_SIZES if size <= most and size != self.size]
        swept = {n: self._rates(everyone, n, TRIES // 2) for n in self._progress(sizes, "Sizes")}
        return dict(sorted((swept | {self.size: self.rates}).items()))

    def as_json(self) -> dict[str, object]:
        groups = {
            name: {
                "people": group.people,
                **group.among_all.as_json(),
                "alone": group.alone
                and {"gallery_size": group.alone_size, **group.alone.as_json()},
            }
            for name, group in self.groups.items()
        }
        return {
            **self.rates.as_json(),
            "people": self.people,
            "photos": len(self.crowd.owner),
            "no_face": list(self.refused.values()).count(Reason.NO_FACE),
            "refused": Counter(self.refused.values()),
            "failures_to_enrol": len(self.failures_to_enrol()),
            "gallery_size": self.size,
            "enrolment_photos": self.request.photos,
            "galleries": len(self.trials.enrolled),
            "stranger_rate": self.request.rate,
            "rate_holds": self.shortfall is None,
            "threshold": self.threshold,
            "operating_points": {name: asdict(p) for name, p in self.operating_points.items()},
            **({"groups": groups} if groups else {}),
            **(asdict(self.pairs) if self.pairs else {}),
        }

    def _most_enrolled(self, people: Ints) -> int:
        """Somebody must be left to play the stranger."""
        present = len(np.intersect1d(self.crowd.present, people))
        return max(0, min(len(self.crowd.eligible(people, self.request.photos)), present - 1))

    def _check_size(self, most: int, because: str) -> None:
        if (wanted := self.request.gallery_size or 1) > most:
            fix = f"Use --gallery-size {most} or less" if most else "Add people or photos"
            raise AccessdError(
                f"Cannot enrol {wanted:,} and leave a stranger: in {self.request.folder}, "
                f"{because}. {fix}."
            )

    def _run(self, people: Ints, size: int, effort: int) -> tries.Trials:
        plan = Plan.among(people, size, self.request.photos, effort)
        return tries.run(self.crowd, self.engine.calibration.background, plan)

    def _rates(self, people: Ints, size: int, effort: int) -> Rates:
        threshold = self.engine.calibration.threshold(size, self.request.rate)
        return Rates.of(self._run(people, size, effort), threshold)
