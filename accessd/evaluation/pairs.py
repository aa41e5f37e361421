"""Whether two photos show one person, on a list in the format of LFW's pairs.txt."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from accessd.core.errors import AccessdError
from accessd.core.people import folded
from accessd.evaluation.rates import wilson
from accessd.recognition.background import Background
from accessd.trials.survey import Photo
from accessd.trials.text import read_text
from accessd.vision.faces import Bools, Floats

EXPECTED = "Each line is `NAME 1 4` for one person, or `NAME 1 OTHER 2` for two."
FOLDS = 10


@dataclass(frozen=True, eq=False)
class Pairs:
    files: list[tuple[Path, Path]]
    same: Bools
    folds: list[range]


@dataclass(frozen=True)
class PairAccuracy:
    accuracy: float
    accuracy_bounds: tuple[float, float]
    photo_pairs: int
    photo_pairs_without_a_face: int


def read_pairs(path: Path, album: Mapping[str, Sequence[Path]]) -> Pairs:
    """Photo 4 of NAME is the one whose file name ends in that number, as NAME_0004.jpg does."""
    photos = {
        (folded(person), int(number[0])): file
        for person, files in album.items()
        for file in files
        if (number := re.search(r"\d{1,9}$", file.stem))
    }
    files, same, header = [], [], []
    for line_number, line in enumerate(read_text(path, EXPECTED).splitlines(), 1):
        words = [word for word in re.split(r"[\s,;\"]+", line) if word]
        if len(words) == 3:
            words.insert(2, words[0])
        if len(words) == 4 and all(re.fullmatch(r"\d{1,9}", word) for word in words[1::2]):
            keys = [(folded(words[at]), int(words[at + 1])) for at in (0, 2)]
            if missing := [key for key in keys if key not in photos]:
                raise AccessdError(
                    f"{path}, line {line_number}: the folder has no photo {missing[0][1]} of "
                    f"{words[2 * keys.index(missing[0])]}. Name the folder that the list is for."
                )
            files.append((photos[keys[0]], photos[keys[1]]))
            same.append(keys[0][0] == keys[1][0])
        elif words and files:
            raise AccessdError(f"{path}, line {line_number} is not a pair. {EXPECTED}")
        elif len(words) == 2 and all(re.fullmatch(r"\d{1,9}", word) for word in words):
            header = [int(word) for word in words]
    if len(set(same)) < 2:
        raise AccessdError(f"{path} must list pairs of both kinds. {EXPECTED}")
    return Pairs(files, np.array(same), _folds(path, header, len(files)))


def _folds(path: Path, header: list[int], total: int) -> list[range]:
    if header and 2 * header[0] * header[1] != total:
        raise AccessdError(
            f"{path} has {total:,} pairs, but its first line promises {header[0]} folds of "
            f"{2 * header[1]:,}. It may be cut short; otherwise delete that line."
        )
    if header and header[0] > 1:
        return [range(at, at + 2 * header[1]) for at in range(0, total, 2 * header[1])]
    return [range(fold, total, FOLDS) for fold in range(min(FOLDS, total))]


def similarities(pairs: Pairs, surveyed: Sequence[Photo], background: Background) -> Floats:
    """The first photo as if enrolled, the second as if at the door. Minus infinity for no face."""
    readings = {photo.file: photo.reading for photo in surveyed}
    vectors = [(readings[first].enrolment, readings[second].probe) for first, second in pairs.files]
    project = background.project
    cosines = [-np.inf if a is None or b is None else project(a) @ project(b) for a, b in vectors]
    return np.array(cosines, np.float32)


def accuracy(pairs: Pairs, scores: Floats) -> PairAccuracy:
    """Each fold is judged at the threshold that is best on the others."""
    found, right = np.isfinite(scores), 0
    for fold in pairs.folds:
        threshold = _best_threshold(np.delete(scores, fold), np.delete(pairs.same, fold))
        # Without a face the answer is wrong, even where "two people" would be a lucky guess.
        right += int(np.sum(((scores >= threshold) == pairs.same)[fold] & found[fold]))
    share = right / len(scores)
    return PairAccuracy(share, wilson(share, len(scores)), len(scores), int((~found).sum()))


def _best_threshold(scores: Floats, same: Bools) -> float:
    order = np.argsort(scores)
    edges = np.concatenate([[-2], np.maximum(scores[order], -2), [2]])
    cut = int(np.concatenate([[0], np.cumsum(np.where(same[order], -1, 1))]).argmax())
    return float(edges[cut] + edges[cut + 1]) / 2
