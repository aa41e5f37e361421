"""A comparison in words and tables, for the terminal and the report alike."""

from collections.abc import Sequence

from accessd.evaluation.comparison import Result
from accessd.evaluation.detectors import Tally
from accessd.evaluation.rates import percent
from accessd.evaluation.words import omissions, refusals, source
from accessd.vision.eigenfaces import Eigenfaces, Untrained

PARTS = ("method", "detector", "matcher")
DETECTORS = (
    "Each photo is taken to show one person. Any other detection counts as false, unless both "
    "detectors make it. Pose and light are model-labelled, from YuNet's landmarks."
)


def contest(results: Sequence[Result], fpir: float) -> str:
    sample, galleries = results[0].sample, len(results[0].trials.enrolled)
    drawn = f"{galleries} random galleries" if galleries > 1 else "One gallery"
    words = (
        f"{len(sample.crowd.owner):,} photos of {sample.people:,} people. {drawn} of "
        f"{sample.size:,}, each person enrolled from {source(sample)}. "
    )
    if any(isinstance(each.sample.engine.embedder, Untrained) for each in results):
        words += "The eigenfaces are trained on each gallery's enrolment photos. "
    if any(isinstance(each.sample.engine.embedder, Eigenfaces) for each in results):
        words += (
            "The eigenfaces are the door's own, and flatter anyone whom they were trained on "
            "with other photos than these. "
        )
    if not results[0].curve:
        return words + "No stranger is left, so there is no threshold."
    return words + (
        f"Each threshold is picked on these very tries to admit at most {percent(fpir)} of "
        "strangers, and is no setting for a door."
    )


def contest_warnings(results: Sequence[Result]) -> list[str]:
    notes: dict[str, dict[str, None]] = {}
    for result in results:
        sample = result.sample
        for note in [refusals(sample)] * bool(sample.refused) + omissions(sample):
            notes.setdefault(note, {})[f"{result.method} with {result.detector}"] = None
    return [f"For {' and '.join(whose)}: {note}" for note, whose in notes.items()]


def labels(results: Sequence[Result]) -> list[str]:
    """By whatever it takes to tell them apart."""
    rows = [_parts(result) for result in results]
    kept = [
        n for n in (1, 2) if len({(row[0], row[n]) for row in rows}) > len({r[0] for r in rows})
    ]
    return [", ".join(row[n] for n in (0, *kept)) for row in rows]


def result_rows(results: Sequence[Result]) -> list[list[str]]:
    rows = [[*map(str.capitalize, PARTS), "Rank-1", "FPIR", "FNIR", "FNIR's 95% bounds"]]
    for result in results:
        fnir = result.rates.fnir
        bounds = f"{percent(fnir.low)} to {percent(fnir.high)}"
        rates = [percent(result.rates.fpir.value), percent(fnir.value), bounds]
        rows.append(
            [*_parts(result), percent(result.rates.rank1), *(rates if result.curve else "---")]
        )
    return rows


def outcome_rows(results: Sequence[Result]) -> list[list[str]]:
    staff = ["Staff: named", "Misnamed", "Refused"]
    rows = [[*map(str.capitalize, PARTS), *staff, "Strangers: admitted", "Refused"]]
    for result in results:
        fpir, fnir, wrong = result.rates.fpir, result.rates.fnir, result.rates.misidentified
        counts = fnir.tries - fnir.errors, wrong, fnir.errors - wrong, fpir.errors
        rows.append([*_parts(result), *(f"{n:,}" for n in (*counts, fpir.tries - fpir.errors))])
    return rows


def tally_rows(tallies: Sequence[Tally]) -> list[list[str]]:
    return [["Photos", "Detector", "Faces found", "False detections", "Median time"]] + [
        [
            *(each.condition.capitalize(), each.detector, f"{each.found:,} of {each.photos:,}"),
            *(f"{each.false_detections:,}", f"{each.median_ms:.1f} ms"),
        ]
        for each in tallies
    ]


def _parts(result: Result) -> list[str]:
    return [getattr(result, part) for part in PARTS]
