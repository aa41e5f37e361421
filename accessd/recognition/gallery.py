"""Everyone's template, and the search through them."""

from dataclasses import dataclass

import numpy as np

from accessd.vision.faces import Floats, unit


@dataclass(frozen=True)
class Match:
    person_key: int
    similarity: float
    # The similarity less what is usual around this face at this site. People who share a camera,
    # a light or a background score high against each other, and a fixed threshold admits them.
    normalised: float


def mean_template(vectors: list[Floats] | Floats) -> Floats:
    """A person's template is the mean of their faces' vectors, at unit length."""
    return unit(np.sum(vectors, axis=0))


def neighbours(people: int) -> int:
    """How many of the most similar people show what is usual around a face."""
    return min(max(people // 10, 3), 10, people - 1)


class Gallery:
    def __init__(self) -> None:
        self._rows: dict[int, int] = {}
        self._keys: list[int] = []
        self._templates: Floats = np.empty((0, 0), np.float32)

    def __len__(self) -> int:
        return len(self._keys)

    def put(self, person_key: int, vectors: list[Floats]) -> None:
        template = mean_template(vectors)
        row = self._rows.setdefault(person_key, len(self._keys))
        if row == len(self._keys):
            self._keys.append(person_key)
        if row == len(self._templates):
            self._templates = np.resize(self._templates, (2 * row + 16, len(template)))
        self._templates[row] = template

    def best(self, probe: Floats) -> Match | None:
        if not self._keys:
            return None
        templates = self._templates[: len(self)]
        similarities = templates @ probe
        row = int(similarities.argmax())
        # Working out the match's neighbours here means that enrolling recomputes nothing.
        usual = self._nearby(similarities, row) + self._nearby(templates @ templates[row], row)
        similarity = float(similarities[row])
        return Match(self._keys[row], similarity, similarity - usual / 2)

    def _nearby(self, similarities: Floats, without_row: int) -> float:
        if not (count := neighbours(len(self))):
            return 0.0
        return float(np.partition(np.delete(similarities, without_row), -count)[-count:].mean())
