"""People's photos as arrays, and random galleries drawn from them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from accessd.core.errors import AccessdError
from accessd.trials.survey import Photo
from accessd.vision.faces import Bools, Floats, Ints

TRIES = 400_000  # by strangers, over all galleries
USUAL_GALLERY = 100
MAX_ENROLLED_SHARE = 0.75  # where a size is ours to choose: the rest must play the strangers
MAX_COMPARISONS = 200_000_000
MIN_GALLERIES = 5
TURNS = 8  # how often each person is enrolled, where the tries allow
MIN_TRIES_PER_GALLERY = 400


@dataclass(frozen=True, eq=False)
class Crowd:
    names: list[str]
    # The rest have a row for each photo.
    owner: Ints
    usable: Bools  # at the door
    enrollable: Bools
    probes: Floats
    enrolments: Floats

    @classmethod
    def of(cls, names: list[str], surveyed: Sequence[Photo]) -> "Crowd":
        readings = [photo.reading for photo in surveyed]
        if (found := next((r.probe for r in readings if r.flaw is None), None)) is None:
            raise AccessdError("No photo shows a usable face. `accessd identify` says why not.")
        number, blank = {name: index for index, name in enumerate(names)}, np.zeros_like(found)
        return cls(
            names,
            np.array([number[photo.person] for photo in surveyed]),
            np.array([each.flaw is None for each in readings]),
            np.array([each.enrollable for each in readings]),
            np.array([blank if each.probe is None else each.probe for each in readings]),
            np.array([blank if each.enrolment is None else each.enrolment for each in readings]),
        )

    @property
    def everyone(self) -> Ints:
        return np.arange(len(self.names))

    @property
    def present(self) -> Ints:
        """Those who have a usable photo."""
        return np.unique(self.owner[self.usable])

    def count(self, photos: Bools) -> Ints:
        """How many of these each person has."""
        return np.bincount(self.owner[photos], minlength=len(self.names))

    def first(self, count: int) -> Bools:
        """Each person's first photos."""
        return np.arange(len(self.owner)) - np.searchsorted(self.owner, self.owner) < count

    def eligible(self, people: Ints, photos: int, *, in_order: bool = False) -> Ints:
        if in_order:
            return people[self.count(self.enrollable & self.first(photos))[people] > 0]
        return people[self.count(self.enrollable)[people] >= photos]

    def photos_of(self, people: Ints) -> Bools:
        chosen = np.zeros(len(self.names), bool)
        chosen[people] = True
        return chosen[self.owner]


@dataclass(frozen=True, eq=False)
class Plan:
    staff: Sequence[tuple[Ints, int]]  # each gallery takes that many of those people
    strangers: Ints  # whoever of these is not in it
    photos: int  # to enrol each from
    tries: int = TRIES
    in_order: bool = False  # from their first photos, or those of them that enrolment takes

    @classmethod
    def among(cls, people: Ints, size: int, photos: int, tries: int = TRIES) -> "Plan":
        return cls([(people, size)], people, photos, tries)

    @property
    def size(self) -> int:
        return sum(count for _, count in self.staff)


@dataclass(frozen=True, eq=False)
class Draw:
    """One gallery and who comes to it, as numbers of photos."""

    enrolled: Ints  # a row for each person
    staff: Ints  # their other photos, the refused ones too
    strangers: Ints


def draws(crowd: Crowd, plan: Plan, seed: int = 0) -> Iterator[Draw]:
    chance = np.random.default_rng(seed)
    pools = [(crowd.eligible(who, plan.photos, in_order=plan.in_order), n) for who, n in plan.staff]
    # A stranger's refused photo is left out: counted as a refusal, it would flatter the rate.
    candidates = crowd.photos_of(plan.strangers) & crowd.usable
    tries = min(plan.tries, MAX_COMPARISONS // plan.size)
    each_often = max(TURNS * len(people) / count for people, count in pools)
    outside = 1 - min(plan.size / len(plan.strangers), MAX_ENROLLED_SHARE)
    wanted = max(each_often, tries / max(1, outside * np.count_nonzero(candidates)))
    galleries = max(MIN_GALLERIES, min(math.ceil(wanted), tries // MIN_TRIES_PER_GALLERY))
    for _ in range(galleries):
        people = np.concatenate([chance.choice(*pool, replace=False) for pool in pools])
        is_theirs = crowd.photos_of(people)
        split = (
            _in_order(crowd, is_theirs, plan.photos)
            if plan.in_order
            else _at_random(crowd, is_theirs, plan.photos, chance)
        )
        strangers = chance.permutation(np.flatnonzero(candidates & ~is_theirs))
        yield Draw(*split, strangers[: tries // galleries])


def _at_random(
    crowd: Crowd, is_theirs: Bools, photos: int, chance: np.random.Generator
) -> tuple[Ints, Ints]:
    theirs = np.flatnonzero(is_theirs)
    shuffled = chance.random(len(theirs)) - crowd.enrollable[theirs]
    theirs = theirs[np.lexsort((shuffled, crowd.owner[theirs]))]
    owners = crowd.owner[theirs]
    is_enrolled = np.arange(len(theirs)) - np.searchsorted(owners, owners) < photos
    return theirs[is_enrolled].reshape(-1, photos), theirs[~is_enrolled]


def _in_order(crowd: Crowd, is_theirs: Bools, photos: int) -> tuple[Ints, Ints]:
    """Where one of the first is refused, another of them counts twice."""
    first = crowd.first(photos)
    taken = np.flatnonzero(is_theirs & first & crowd.enrollable)
    rows = np.split(taken, np.flatnonzero(np.diff(crowd.owner[taken])) + 1)
    return np.array([np.resize(row, photos) for row in rows]), np.flatnonzero(is_theirs & ~first)
