"""An evaluation in words, for the terminal and the report alike."""

from accessd.core.rates import rate_in_words
from accessd.evaluation.evaluate import Evaluation
from accessd.evaluation.rates import Rates, percent

PAIRS = "distinct pairs of people"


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
            f"photos, standard error {pairs.accuracy_standard_error:.2%})"
        )
    for label, of_group in group_rows(evaluation):
        lines += ["", label, f"  FPIR  {of_group.fpir.in_words(PAIRS)}"]
        lines.append(f"  FNIR  {of_group.fnir.in_words('people')}")
    return "\n".join(lines)


def setup(evaluation: Evaluation) -> str:
    engine, request = evaluation.engine, evaluation.request
    return (
        f"{len(evaluation.crowd.owner):,} photos of {evaluation.people:,} people, through "
        f"{engine.detector.name} and {engine.embedder.name}. {len(evaluation.trials.enrolled):,} "
        f"random galleries of {evaluation.size:,}, each person enrolled from {request.photos} of "
        f"their photos. The threshold for {rate_in_words(request.rate)} is "
        f"{evaluation.threshold:.3f}."
    )


def refusals(evaluation: Evaluation) -> str:
    counts = ", ".join(f"{count:,} {why}" for why, count in evaluation.refused.most_common())
    if not counts:
        return "A usable face was found in every photo."
    return f"Photos refused: {counts}. They count as misses, and not as strangers' tries."


def warnings(evaluation: Evaluation) -> list[str]:
    notes, names = [evaluation.shortfall] if evaluation.shortfall else [], evaluation.crowd.names
    if not notes and (evaluation.rates.fpir.value or 0) > evaluation.request.rate:
        ((one, other, _),) = evaluation.trials.closest_strangers(names, 1)
        notes.append(
            "More strangers were admitted than the rate allows. Check that nobody has two "
            f"folders: the closest are {one} and {other}."
        )
    if evaluation.left_out:
        notes.append(
            f"Left out: {evaluation.left_out:,} of the photos, as copies, as being in nobody's "
            "folder, or as showing someone whom the engine was trained on."
        )
    if others := evaluation.ungrouped():
        notes.append(f"In no group: {len(others):,} of the people, such as {names[min(others)]}.")
    return notes


def group_rows(evaluation: Evaluation) -> list[tuple[str, Rates]]:
    groups = evaluation.groups.items()
    return [(f"{name}, among everyone", group.among_all) for name, group in groups] + [
        (f"{name} alone, {group.alone_size:,} enrolled", group.alone)
        for name, group in groups
        if group.alone
    ]
