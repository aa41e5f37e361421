"""Who was taken for whom."""

import numpy as np

from accessd.evaluation.rates import is_named
from accessd.trials.tries import Trials
from accessd.vision.faces import Ints

SHOWN_PEOPLE = 40


def confusion(trials: Trials, threshold: float, names: list[str]) -> tuple[Ints, list[str]]:
    """Summed over all galleries, for as many people as can be read, and their names.

    A last row is the strangers, and a last column those who were not named.
    """
    staff = trials.staff
    came = np.bincount(staff.person, minlength=len(names))
    wrong = staff.where(is_named(staff, threshold) & (staff.closest != staff.person))
    mixed_up = np.isin(np.arange(len(names)), [wrong.person, wrong.closest])
    first = np.lexsort((-came, ~mixed_up))
    shown = np.sort(first if len(first) <= SHOWN_PEOPLE else first[: SHOWN_PEOPLE - 1])
    labels = [names[person] for person in shown]
    place = np.full(len(names), len(shown))
    place[shown] = range(len(shown))
    if len(shown) < len(names):
        labels.append("all others")
    counts = np.zeros((len(labels) + 1, len(labels) + 1), np.intp)
    for tries, rows in ((staff, place[staff.person]), (trials.strangers, np.array(-1))):
        named = is_named(tries, threshold) if tries is staff else tries.score >= threshold
        np.add.at(counts, (rows, np.where(named, place[tries.closest], -1)), 1)
    return counts, labels
