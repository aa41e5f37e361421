"""An evaluation as one HTML page that needs no other file and runs no script."""

from collections.abc import Mapping, Sequence

from accessd.evaluation import charts, standings, words
from accessd.evaluation.comparison import Result
from accessd.evaluation.confusion import confusion
from accessd.evaluation.curves import Point
from accessd.evaluation.detectors import Tally
from accessd.evaluation.evaluate import Evaluation
from accessd.evaluation.html import render
from accessd.evaluation.rates import Rate
from accessd.evaluation.spoofs import Showing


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
            "confusion": charts.confusion(
                *confusion(evaluation.trials, evaluation.threshold, evaluation.crowd.names)
            ),
        }
    return render(
        __package__,
        "rates.html",
        e=evaluation,
        words=words,
        figures=figures,
        points=points,
        by_size=by_size,
    )


def liveness_page(folder: str, showings: Sequence[Showing], errors: Mapping[str, Rate]) -> str:
    return render(__package__, "liveness.html", folder=folder, showings=showings, errors=errors)


def comparison_page(results: Sequence[Result], fpir: float, tallies: Sequence[Tally]) -> str:
    named = dict(zip(standings.labels(results), results, strict=True))
    curves = {name: each.curve for name, each in named.items() if each.curve}
    figures = {
        "roc": curves and charts.rocs(curves),
        "matrices": {name: charts.confusion(*each.confusion()) for name, each in named.items()},
    }
    values = {"results": results, "fpir": fpir, "tallies": tallies, "words": standings}
    return render(__package__, "comparison.html", **values, **figures)
