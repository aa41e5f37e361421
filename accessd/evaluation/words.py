"""An evaluation in words, for the terminal and the report alike."""

from collections import Counter
from collections.abc import Sequence

from accessd.core.rates import rate_in_words
from accessd.evaluation.evaluate import Evaluation
from accessd.evaluation.rates import Rates, percent
from accessd.evaluation.sample import Sample

PAIRS = "distinct pairs of people"
POINTS = {
    "access_control": "Access control",
    "investigation": "Investigation",
    "least_cost": "Least cost",
}
EXAMPLES = 3


def summary(evaluation: Evaluation) -> str:
    rates = evaluation.rates
    lines = [
        setup(evaluation),
        refusals(evaluation),
        "",
        f"Strangers admitted (FPIR)  {rates.fpir.in_words(PAIRS)}",
        f"Staff missed (FNIR)        {rates.fnir.in_words('people')}",
        f"Taken for a colleague      {rates.misidentified:,} of those misses",
        f"Rank-1 accuracy            {percent(rates.rank1)}",
    ]
    if pairs := evaluation.pairs:
        lines.append(
            f"Pair accuracy              {pairs.accuracy:.2%} ({pairs.photo_pairs:,} pairs of "
            f"photos; 95% bounds {' to '.join(map(percent, pairs.accuracy_bounds))})"
        )
    if points := evaluation.operating_points:
        lines += ["", "Other thresholds, picked on these very photos"]
        lines += [
            f"  {POINTS[name]:15} {point.threshold:6.3f}  FPIR {percent(point.fpir)}, "
            f"FNIR {percent(point.fnir)}"
            for name, point in points.items()
        ]
    for label, of_group in group_rows(evaluation):
        lines += ["", label, f"  FPIR  {of_group.fpir.in_words(PAIRS)}"]
        lines.append(f"  FNIR  {of_group.fnir.in_words('people')}")
    return "\n".join(lines)


def setup(evaluation: Evaluation) -> str:
    engine, request = evaluation.engine, evaluation.request
    purpose = "is NOT calibrated" if evaluation.shortfall else "is calibrated"
    return (
        f"{len(evaluation.crowd.owner):,} photos of {evaluation.people:,} people, through "
        f"{engine.detector.name} and {engine.embedder.name}. {len(evaluation.trials.enrolled):,} "
        f"random galleries of {evaluation.size:,}, each person enrolled from {source(evaluation)}. "
        f"The threshold, {evaluation.threshold:.3f}, {purpose} for "
        f"{rate_in_words(request.rate)}."
    )


def source(sample: Sample) -> str:
    photos = sample.protocol.photos
    return f"{'the first ' * sample.protocol.in_order}{photos} of their photos"


def refusals(sample: Sample) -> str:
    if not (refused := sample.refused):
        return "A usable face was found in every photo."
    counts = ", ".join(f"{count:,} {why}" for why, count in Counter(refused.values()).most_common())
    files = [f"{file.parent.name}/{file.name}" for file in refused]
    return (
        f"Photos refused: {counts} ({_some(files)}). Those of someone enrolled count as misses; "
        "a stranger's are not tried."
    )


def warnings(evaluation: Evaluation) -> list[str]:
    notes, names = [evaluation.shortfall] if evaluation.shortfall else [], evaluation.crowd.names
    if not notes and (evaluation.rates.fpir.value or 0) > evaluation.request.rate:
        ((one, other, _),) = evaluation.trials.closest_strangers(names, 1)
        notes.append(
            "More strangers were admitted than the rate allows. Check that nobody has two "
            f"folders: the closest are {one} and {other}."
        )
    notes += omissions(evaluation)
    if ungrouped := [names[person] for person in sorted(evaluation.ungrouped())]:
        notes.append(_about("In no group", ungrouped))
    if not evaluation.curve:
        notes.append("Nobody enrolled had a photo left to try. Add photos, or lower --photos.")
    return notes


def omissions(sample: Sample) -> list[str]:
    notes = []
    if sample.left_out:
        notes.append(
            f"Left out: {sample.left_out:,} of the photos, as copies, as being in nobody's "
            "folder, or as showing someone whom the engine was trained on."
        )
    if sample.without_photos:
        notes.append(_about("With no photo directly in their folder", sample.without_photos))
    if failures := sample.failures_to_enrol():
        notes.append(_about("Could not be enrolled, and so are not in the FNIR", failures))
    return notes


def _about(what: str, people: Sequence[str]) -> str:
    return f"{what}: {len(people):,} of the people ({_some(people)})."


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:EXAMPLES]) + (" and more" if len(names) > EXAMPLES else "")


def group_rows(evaluation: Evaluation) -> list[tuple[str, Rates]]:
    groups = evaluation.groups.items()
    return [(f"{name}, among everyone", group.among_all) for name, group in groups] + [
        (f"{name} alone, {group.alone_size:,} enrolled", group.alone)
        for name, group in groups
        if group.alone
    ]
