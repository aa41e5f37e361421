"""Everyone's template, and the search through them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from accessd.recognition.background import Background, log_interpolated
from accessd.vision.faces import Floats, Ints, unit

# With fewer people, a face has one colleague to be measured against, which is mere noise.
MIN_TO_NORMALISE = 4
COHORT_NEIGHBOURS = 2
# An average face is less near to anyone than the people that it stands for.
COHORT_WEIGHT = 2


@dataclass(frozen=True)
class Matches:
    """For each probe, its closest person."""

    keys: Ints
    similarity: Floats
    # People who share a camera, a light, an age or an ancestry score high against each other. The
    # score is the similarity, less by how much such people are nearer than is usual.
    score: Floats
    rival_score: Floats  # the same for whoever else is nearest, to the probe or to that person


def mean_template(vectors: Sequence[Floats] | Floats) -> Floats:
    """A person's template is the mean of their faces' vectors, at unit length."""
    return unit(np.sum(vectors, axis=-2))


def neighbours(people: int) -> int:
    """How many colleagues show what is usual around a face."""
    return min(max(people // 10, 3), 10, people - 2) if people >= MIN_TO_NORMALISE else 0


def nearest(similarities: Floats, count: int) -> tuple[Floats, Floats]:
    """Of each row, the highest, and the mean of the `count` after it.

    The highest stays out of the mean. It may be a twin, or an average that holds this very face.
    """
    top = np.sort(np.partition(similarities, -count - 1, axis=1)[:, -count - 1 :], axis=1)
    return top[:, -1], top[:, :-1].sum(axis=1) / max(count, 1)


class Gallery:
    def __init__(self, background: Background) -> None:
        self.background = background
        self._rows: dict[int, int] = {}
        self._keys: Ints = np.empty(0, np.intp)
        self._templates: Floats = np.empty((0, 0), np.float32)

    def __len__(self) -> int:
        return len(self._rows)

    def put(self, person_key: int, vectors: Sequence[Floats]) -> None:
        self.put_all([person_key], np.array([vectors]))

    def put_all(self, person_keys: Sequence[int], vectors: Floats) -> None:
        """With as many vectors for each."""
        rows = [self._rows.setdefault(key, len(self._rows)) for key in person_keys]
        if len(self) > len(self._keys):
            self._keys = np.resize(self._keys, 2 * len(self))
            self._templates = np.resize(self._templates, (2 * len(self), vectors.shape[-1]))
        self._keys[rows] = person_keys
        self._templates[rows] = mean_template(self.background.project(vectors))

    def remove(self, person_key: int) -> None:
        """The last row moves into the gap."""
        if (row := self._rows.pop(person_key, None)) is not None and row < (last := len(self)):
            self._keys[row], self._templates[row] = self._keys[last], self._templates[last]
            self._rows[int(self._keys[row])] = row

    def closest(self, probe: Floats, count: int) -> dict[int, float]:
        """Their keys and similarities, the closest first."""
        similarities = self._templates[: len(self)] @ probe
        return {
            int(self._keys[n]): float(similarities[n]) for n in np.argsort(-similarities)[:count]
        }

    def as_near_as(self, probe: Floats, similarity: float) -> list[int]:
        rows = np.flatnonzero(self._templates[: len(self)] @ probe >= similarity)
        return [int(key) for key in self._keys[rows]]

    def search(self, probes: Floats, besides: int | None = None) -> Matches:
        """The probes are rows, already projected. Somebody must be enrolled."""
        templates, each = self._templates[: len(self)], np.arange(len(probes))
        similarities = probes @ templates.T
        if besides in self._rows:
            similarities[:, self._rows[besides]] = -1
        rows = similarities.argmax(axis=1)
        similarity = similarities[each, rows]
        similarities[each, rows] = -1
        # Working out the matches' neighbours here means that enrolling recomputes nothing.
        matched, which = np.unique(rows, return_inverse=True)
        colleagues = templates[matched] @ templates.T
        colleagues[np.arange(len(matched)), matched] = -1
        count = neighbours(len(self))
        runner_up, around_probe = nearest(similarities, count)
        twin, around_match = (values[which] for values in nearest(colleagues, count))
        excess = np.zeros_like(similarity)
        if count and (usual := self.background.usual):
            expected = log_interpolated(len(self), usual, usual.values())
            excess = np.maximum(excess, (around_probe + around_match) / 2 - expected)
        if cohort := self.background.cohort:
            shared = (probes + templates[rows]) / 2 @ cohort.centres.T
            nearness = nearest(shared, COHORT_NEIGHBOURS)[1]
            excess = np.maximum(excess, COHORT_WEIGHT * (nearness - cohort.usual))
        rival = np.maximum(runner_up, twin)
        return Matches(self._keys[rows], similarity, similarity - excess, rival - excess)
