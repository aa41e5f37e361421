"""The door's error rates on a folder of people."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from accessd.core.people import MAX_PEOPLE
from accessd.evaluation import pairs
from accessd.evaluation.curves import Costs, Curve, Point
from accessd.evaluation.rates import Rates
from accessd.evaluation.sample import Protocol, Sample
from accessd.recognition.engine import Engine
from accessd.trials import tries
from accessd.trials.crowd import MAX_ENROLLED_SHARE, TRIES
from accessd.trials.groups import read_groups
from accessd.trials.survey import Progress, quietly
from accessd.vision.albums import read_album
from accessd.vision.faces import Ints

SWEPT_SIZES = (1, 2, 5, 10, 25, 50, 100, 250, 1000, 2500, MAX_PEOPLE)


@dataclass(frozen=True)
class Request:
    rate: float
    costs: Costs
    groups: Path | None = None
    pairs: Path | None = None


@dataclass(frozen=True)
class GroupRates:
    people: int
    among_all: Rates
    alone: Rates | None  # in galleries of this group only, where it is large enough
    alone_size: int | None


class Evaluation(Sample):
    def __init__(
        self, protocol: Protocol, request: Request, engine: Engine, progress: Progress = quietly
    ) -> None:
        self.request, self._progress = request, progress
        album = read_album(protocol.folder)
        # What can be refused quickly comes before the long wait.
        self._groups = read_groups(request.groups, list(album.people)) if request.groups else {}
        listed = pairs.read_pairs(request.pairs, album.people) if request.pairs else None
        super().__init__(protocol, album, engine, progress, strangers=1)
        self.threshold = engine.calibration.threshold(self.size, request.rate)
        self.trials = self._run(self.crowd.everyone, self.size, TRIES)
        self.rates = Rates.of(self.trials, self.threshold)
        self.curve = Curve(self.trials) if len(self.trials.staff) else None
        background = engine.calibration.background
        self.pairs = listed and pairs.accuracy(
            listed, pairs.similarities(listed, self.surveyed, background)
        )

    @property
    def shortfall(self) -> str | None:
        return self.engine.calibration.shortfall(self.size, self.request.rate)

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
            size = min(self.size, int(MAX_ENROLLED_SHARE * self.most_enrolled(members)))
            alone = self._rates(members, size, TRIES) if size else None
            among_all = Rates.of(self.trials.by(members), self.threshold)
            results[name] = GroupRates(len(members), among_all, alone, size or None)
        return results

    def by_gallery_size(self) -> dict[int, Rates]:
        everyone = self.crowd.everyone
        most = MAX_ENROLLED_SHARE * self.most_enrolled(everyone)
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
            **super().as_json(),
            "galleries": len(self.trials.enrolled),
            "stranger_rate": self.request.rate,
            "rate_holds": self.shortfall is None,
            "threshold": self.threshold,
            "operating_points": {name: asdict(p) for name, p in self.operating_points.items()},
            **({"groups": groups} if groups else {}),
            **(asdict(self.pairs) if self.pairs else {}),
        }

    def _run(self, people: Ints, size: int, effort: int) -> tries.Trials:
        plan = self.plan(people, size, effort)
        return tries.run(self.crowd, self.engine.calibration.background, plan)

    def _rates(self, people: Ints, size: int, effort: int) -> Rates:
        threshold = self.engine.calibration.threshold(size, self.request.rate)
        return Rates.of(self._run(people, size, effort), threshold)
