"""An evaluation as one HTML page that needs no other file and runs no script."""

from collections.abc import Mapping, Sequence

import jinja2
import numpy as np

from accessd.core.rates import rate_in_words
from accessd.evaluation import charts, words
from accessd.evaluation.curves import Point
from accessd.evaluation.evaluate import Evaluation
from accessd.evaluation.rates import Rate, is_named, percent
from accessd.evaluation.spoofs import Showing
from accessd.vision.faces import Ints

SHOWN_PEOPLE = 30


def rates_page(evaluation: Evaluation) -> str:
    by_size, curve = evaluation.by_gallery_size(), evaluation.curve
    figures = {"fpir": charts.against_size(by_size, evaluation.request.rate)}
    points = {words.POINTS[name]: point for name, point in evaluation.operating_points.items()}
    if curve:
        fpir, fnir = evaluation.rates.fpir.value or 0, evaluation.rates.fnir.value or 0
        points = {"This door": Point(evaluation.threshold, fpir, fnir, 1 - fnir)} | points
        figures |= {
            "roc": charts.roc(curve, points),
            "det": charts.det(curve, points),
            "scores": charts.histograms(curve, points),
            "fnir": charts.against_size(by_size, None),
            "confusion": charts.confusion(*_confusion(evaluation)),
        }
    return _render("rates.html", e=evaluation, figures=figures, points=points, by_size=by_size)


def liveness_page(folder: str, showings: Sequence[Showing], errors: Mapping[str, Rate]) -> str:
    return _render("liveness.html", folder=folder, showings=showings, errors=errors)


def _confusion(evaluation: Evaluation) -> tuple[Ints, list[str]]:
    """Summed over all galleries, for as many people as can be read."""
    trials, threshold, names = evaluation.trials, evaluation.threshold, evaluation.crowd.names
    staff = trials.staff
    came = np.bincount(staff.person, minlength=len(names))
    wrong = staff.where(is_named(staff, threshold) & (staff.closest != staff.person))
    mixed_up = np.isin(evaluation.crowd.everyone, [wrong.person, wrong.closest])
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


def _render(template: str, **values: object) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "pages"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    pages.filters |= {"percent": percent, "one_in": rate_in_words, "count": "{:,}".format}
    return pages.get_template(template).render(values, words=words)
