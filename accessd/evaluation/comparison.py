"""Methods, detectors and matchers side by side, on one protocol and at one stranger rate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from accessd.config.settings import Settings
from accessd.core.errors import AccessdError
from accessd.evaluation import methods
from accessd.evaluation.confusion import confusion
from accessd.evaluation.curves import Curve
from accessd.evaluation.rates import Rates
from accessd.evaluation.sample import Protocol, Sample
from accessd.trials import eigenfaces, tries
from accessd.trials.crowd import TRIES, draws
from accessd.trials.matchers import MATCHERS
from accessd.trials.survey import Progress, quietly
from accessd.trials.tries import Trials
from accessd.vision.albums import read_album
from accessd.vision.baselines import Pixels
from accessd.vision.eigenfaces import Untrained
from accessd.vision.faces import Ints

GALLERIES = 20  # few, since each may train a basis of its own
MAX_PICTURES = 30_000  # of 15 kB each, all in memory


@dataclass(frozen=True)
class Contest:
    """Each combination is tried. With no detector or matcher, a method has its usual one."""

    methods: Sequence[str]
    detectors: Sequence[str]
    matchers: Sequence[str]
    fpir: float


class Result:
    def __init__(
        self, method: str, matcher: str, sample: Sample, trials: Trials, fpir: float
    ) -> None:
        self.method, self.matcher, self.sample, self.trials = method, matcher, sample, trials
        self.detector = sample.engine.detector.name
        if not len(trials.staff):
            raise AccessdError("Nobody has a photo left to try. Add photos, or lower --photos.")
        self.curve = Curve(trials) if len(trials.strangers) else None
        # With no stranger there is no threshold, and whoever has a score is named.
        self.threshold = _best_from(self.curve.threshold_for(fpir), trials) if self.curve else -1e9
        if not self.curve:
            trials.staff.rival_score[:] = -np.inf
        self.rates = Rates.of(trials, self.threshold)

    def confusion(self) -> tuple[Ints, list[str]]:
        return confusion(self.trials, self.threshold, self.sample.crowd.names)

    def as_json(self) -> dict[str, object]:
        counts, labels = self.confusion()
        return {
            "method": self.method,
            "detector": self.detector,
            "matcher": self.matcher,
            "embedder": self.sample.engine.embedder.name,
            **self.rates.as_json(),
            **self.sample.as_json(),
            "galleries": len(self.trials.enrolled),
            "threshold": self.threshold if self.curve else None,
            "confusion": {
                "rows": [*labels, "strangers"],
                "columns": [*labels, "nobody"],
                "counts": counts.tolist(),
            },
        }


def _best_from(lowest: float, trials: Trials) -> float:
    """The threshold that names most staff. A low one would make look-alikes of their colleagues."""
    own, rivals = trials.own_scores(), trials.staff.rival_score
    own, rivals = np.sort(own[rivals < own]), np.sort(rivals[rivals < own])
    thresholds = np.append(
        np.float32(lowest), np.nextafter(rivals[rivals >= lowest], np.float32(np.inf))
    )
    named = np.searchsorted(rivals, thresholds) - np.searchsorted(own, thresholds)
    return float(thresholds[named.argmax()])


def compare(
    contest: Contest, protocol: Protocol, door: Settings | None, progress: Progress = quietly
) -> Iterator[Result]:
    album = read_album(protocol.folder)
    entries = list(product(contest.methods, contest.detectors or [""]))
    # A missing model is refused before the long wait.
    engines = [methods.engine_of(method, detector, door) for method, detector in entries]
    learnt = frozenset[str]().union(*(engine.trained_on for engine in engines))
    engines = [replace(engine, trained_on=learnt) for engine in engines]  # all meet the same people
    pictorial = [isinstance(engine.embedder, Pixels | Untrained) for engine in engines]
    if any(pictorial) and sum(map(len, album.people.values())) > MAX_PICTURES:
        raise AccessdError(
            f"Pixels and eigenfaces take {MAX_PICTURES:,} photos at most. Use fewer."
        )
    for (method, _), engine, is_picture in zip(entries, engines, pictorial, strict=True):
        # A vector that is a picture of the face does not belong in a cache.
        its_own = replace(protocol, cached=protocol.cached and not is_picture)
        sample = Sample(its_own, album, engine, progress, strangers=0)
        protocol = replace(protocol, gallery_size=sample.size)
        matchers = contest.matchers or [methods.MATCHERS.get(method, "production")]
        if sample.size == 1 and "linear" in matchers:
            raise AccessdError("A linear boundary needs two people. Use --gallery-size 2 or more.")
        for matcher, trials in _trials(sample, matchers, progress).items():
            yield Result(method, matcher, sample, trials, contest.fpir)


def _trials(sample: Sample, matchers: Sequence[str], progress: Progress) -> dict[str, Trials]:
    """Each gallery has its own seed, so that one refused photo does not change the later ones."""
    crowd, background = sample.crowd, sample.engine.calibration.background
    plan = sample.plan(crowd.everyone, sample.size, TRIES)
    is_fixed = plan.in_order and sample.size == sample.most_enrolled(crowd.everyone)
    parts: dict[str, list[Trials]] = {name: [] for name in matchers}
    for seed in progress(range(1 if is_fixed else GALLERIES), "Trying galleries"):
        draw, seen = next(draws(sample.crowd, plan, seed)), crowd
        if isinstance(sample.engine.embedder, Untrained):
            seen = eigenfaces.through_basis(crowd, np.unique(draw.enrolled))
        probes = background.project(seen.probes)
        for name in parts:
            parts[name].append(tries.at_gallery(seen, probes, draw, background, MATCHERS[name]))
    return {name: Trials.joined(each) for name, each in parts.items()}
