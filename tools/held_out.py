"""Calibrations fitted as the built-in ones are, but on half the people, to try on the others."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import research_data

from accessd.recognition.calibration import Calibration
from accessd.recognition.engine import Engine
from accessd.trials import backgrounds
from accessd.trials.crowd import Crowd, Plan
from accessd.vision.faces import Ints

SETS = (*research_data.FITTED_ON, "georgia_tech", "orl")


@dataclass(frozen=True)
class Half:
    calibration: Calibration
    lfw_centres_only: Calibration
    people: dict[str, Ints]  # those it was not fitted on, by set, and as in "lfw female"


@dataclass(frozen=True)
class Scene:
    """Strangers come from the first of the kinds."""

    kinds: dict[str, int]
    calibration: Callable[[Half], Calibration] = lambda half: half.calibration

    def __str__(self) -> str:
        return " among ".join(f"{kind} {count:,}" for kind, count in self.kinds.items())

    def plan(self, half: Half, photos: int, tries: int) -> Plan:
        staff = [(half.people[kind], count) for kind, count in self.kinds.items()]
        return Plan(staff, staff[0][0], photos, tries)


class World:
    """All the sets as one crowd. As at a door, the fit may be from another form than the tries."""

    def __init__(self, faces: Path, engine: Engine, fitted_with: Engine) -> None:
        self._faces, self._engine = faces, fitted_with
        self._sets = {name: research_data.read(faces, name, engine) for name in SETS}
        self.photos = [
            replace(photo, person=f"{name}/{photo.person}")
            for name, each in self._sets.items()
            for photo in each.photos
        ]
        names = [f"{name}/{who}" for name, each in self._sets.items() for who in each.crowd.names]
        self.crowd = Crowd.of(names, self.photos)

    def halves(self, splits: int) -> Iterator[Half]:
        chance = np.random.default_rng(1)
        for _ in range(splits):
            sides = [
                np.array_split(chance.permutation(self._sets[name].crowd.names), 2)
                for name in research_data.FITTED_ON
            ]
            for side in zip(*sides, strict=True):
                yield self._fit(dict(zip(research_data.FITTED_ON, map(set, side), strict=True)))

    def _fit(self, fitted: dict[str, set[str]]) -> Half:
        sets = [research_data.read(self._faces, n, self._engine, who) for n, who in fitted.items()]
        calibration = research_data.fit(*sets)
        cohort = backgrounds.fit_cohort([sets[0].crowd], calibration.background.space)
        narrower = replace(calibration, background=replace(calibration.background, cohort=cohort))
        people = {}
        firsts = itertools.accumulate((len(s.crowd.names) for s in self._sets.values()), initial=0)
        for (name, each), first in zip(self._sets.items(), firsts, strict=False):
            unseen = np.flatnonzero([who not in fitted.get(name, ()) for who in each.crowd.names])
            people[name] = first + unseen
            for group, members in each.groups.items():
                people[f"{name} {group}"] = first + np.intersect1d(members, unseen)
        return Half(calibration, narrower, people)
