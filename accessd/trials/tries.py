"""Staff and strangers before random galleries, through the door's own search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from accessd.recognition.background import Background
from accessd.trials.crowd import Crowd, Draw, Plan, draws
from accessd.trials.matchers import Matching, production
from accessd.vision.faces import Bools, Floats, Ints

BLOCK = 1024  # rows at a time, so that memory does not grow with the square of the people


@dataclass(frozen=True, eq=False)
class Tries:
    """A row for each photo that came to a gallery."""

    gallery: Ints
    person: Ints
    closest: Ints  # of those enrolled
    score: Floats  # minus infinity for a refused photo
    rival_score: Floats

    def __len__(self) -> int:
        return len(self.person)

    def where(self, chosen: Bools) -> "Tries":
        return Tries(*(column[chosen] for column in vars(self).values()))

    @staticmethod
    def joined(parts: Sequence["Tries"]) -> "Tries":
        return Tries(
            *map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True))
        )


@dataclass(frozen=True, eq=False)
class Trials:
    enrolled: Bools  # for each gallery, who was in it
    staff: Tries
    strangers: Tries

    @staticmethod
    def joined(parts: Sequence["Trials"]) -> "Trials":
        firsts = np.cumsum([0] + [len(part.enrolled) for part in parts[:-1]])

        def renumbered(tries: list[Tries]) -> Tries:
            moved = zip(tries, firsts, strict=True)
            return Tries.joined([replace(t, gallery=t.gallery + first) for t, first in moved])

        staff, strangers = [part.staff for part in parts], [part.strangers for part in parts]
        enrolled = np.vstack([part.enrolled for part in parts])
        return Trials(enrolled, renumbered(staff), renumbered(strangers))

    def by(self, people: Ints) -> "Trials":
        """The same galleries, with only these people's tries."""
        staff, strangers = (
            t.where(np.isin(t.person, people)) for t in (self.staff, self.strangers)
        )
        return Trials(self.enrolled, staff, strangers)

    def own_scores(self) -> Floats:
        """The staff's, with minus infinity where no threshold would help."""
        is_right = self.staff.closest == self.staff.person
        return np.where(is_right, self.staff.score, np.float32(-np.inf))

    def closest_strangers(self, names: Sequence[str], count: int) -> list[tuple[str, str, float]]:
        """With their score. One person in two folders shows here."""
        strangers, closest = self.strangers, dict[tuple[str, str], float]()
        for row in np.argsort(-strangers.score):
            one, other = sorted((names[strangers.person[row]], names[strangers.closest[row]]))
            closest.setdefault((one, other), float(strangers.score[row]))
            if len(closest) == count:
                break
        return [(*pair, score) for pair, score in closest.items()]

    def pairs(self) -> int:
        """Distinct pairs of people of whom one was enrolled while the other came as a stranger."""
        came = np.zeros_like(self.enrolled)
        came[self.strangers.gallery, self.strangers.person] = True
        one, other = np.vstack([self.enrolled, came]), np.vstack([came, self.enrolled])
        members, twice = [np.flatnonzero(row) for row in one], 0
        for first in range(0, other.shape[1], BLOCK):
            bits = np.packbits(other[:, first : first + BLOCK], axis=1)
            met = np.zeros((one.shape[1], bits.shape[1]), np.uint8)
            for people, whom in zip(members, bits, strict=True):
                met[people] |= whom
            twice += int(np.count_nonzero(np.unpackbits(met)))
        return twice // 2


def in_blocks(rows: NDArray[Any]) -> list[NDArray[Any]]:
    return np.split(rows, range(BLOCK, len(rows), BLOCK))


def run(crowd: Crowd, background: Background, plan: Plan, seed: int = 0) -> Trials:
    probes = background.project(crowd.probes)
    return Trials.joined(
        [at_gallery(crowd, probes, each, background) for each in draws(crowd, plan, seed)]
    )


def at_gallery(
    crowd: Crowd,
    probes: Floats,
    draw: Draw,
    background: Background,
    matching: Matching = production,
) -> Trials:
    """The probes are the crowd's, projected."""
    people = crowd.owner[draw.enrolled[:, 0]]
    enrolled = np.zeros((1, len(crowd.names)), bool)
    enrolled[0, people] = True
    search = matching(background, people, crowd.enrolments[draw.enrolled])

    def tried(photos: Ints) -> Tries:
        found = search(probes[photos])
        score = np.where(crowd.usable[photos], found.score, np.float32(-np.inf))
        gallery = np.zeros(len(photos), np.intp)
        return Tries(gallery, crowd.owner[photos], found.keys, score, found.rival_score)

    staff, strangers = (
        [tried(b) for b in in_blocks(each)] for each in (draw.staff, draw.strangers)
    )
    return Trials(enrolled, Tries.joined(staff), Tries.joined(strangers))
