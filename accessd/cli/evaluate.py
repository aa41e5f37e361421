"""`evaluate`: the door's error rates, measured on a folder."""

import math
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from accessd.cli.common import (
    PATH,
    Command,
    comma_separated,
    config_option,
    config_path,
    groups_option,
    json_option,
    load_settings,
    no_cache_option,
    note,
    progress,
    report,
    table,
)
from accessd.cli.pages import check_page, write_page
from accessd.core.people import MAX_PEOPLE
from accessd.core.rates import parse_rate

if TYPE_CHECKING:
    from accessd.config.settings import Settings
    from accessd.evaluation.comparison import Contest
    from accessd.evaluation.rig import Rig
    from accessd.evaluation.sample import Protocol

COST = click.FloatRange(0, 1e12, min_open=True)
COSTS = (1000, 1)


def _compared(name: str, *choices: str) -> Callable[[Any], Any]:
    def read(ctx: click.Context, option: click.Parameter, typed: tuple[str, ...]) -> list[str]:
        one = click.Choice((*choices, "all"), case_sensitive=False)
        named = [one.convert(each, option, ctx) for each in comma_separated(typed) or typed]
        return list(choices if "all" in named else dict.fromkeys(named))

    words = f"Compare any of: {', '.join(choices)}; or all."
    return click.option(
        f"--{name}", f"{name}s", multiple=True, callback=read, metavar="A,B", help=words
    )


def _rate(text: str) -> float:
    if not 0 <= (rate := parse_rate(text)) < 1:
        raise ValueError("it must be under 100%, as in 1% or 0.01")
    return rate


@click.command(cls=Command)
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--gallery-size",
    type=click.IntRange(1, MAX_PEOPLE),
    metavar="N",
    help="People to enrol. [default: 100, or half of them]",
)
@click.option(
    "--photos", type=click.IntRange(1), default=1, metavar="K", help="To enrol from. [default: 1]"
)
@click.option("--first", is_flag=True, help="Enrol from each person's first photos, by name.")
@_compared("method", "pixels", "landmarks", "eigenfaces", "onnx")
@_compared("matcher", "nearest", "knn", "linear", "production")
@_compared("detector", "cascade", "yunet")
@click.option("--fpir", type=_rate, metavar="RATE", help="To compare them at. [default: 1%]")
@groups_option
@click.option("--pairs", type=PATH, metavar="FILE", help="Also score a list in LFW's pairs format.")
@click.option(
    "-o", "--report", "page", type=PATH, metavar="FILE", help="Write an HTML page with charts."
)
@click.option(
    "--costs",
    type=(COST, COST),
    default=COSTS,
    metavar="FALSE_ACCEPT MISS",
    help="What each error costs, for the least-cost point. [default: 1000 1]",
)
@no_cache_option
@config_option
@json_option
def evaluate(
    folder: Path,
    gallery_size: int | None,
    photos: int,
    first: bool,
    methods: list[str],
    matchers: list[str],
    detectors: list[str],
    fpir: float | None,
    groups: Path | None,
    pairs: Path | None,
    page: Path | None,
    costs: tuple[float, float],
    no_cache: bool,
    as_json: bool,
) -> None:
    """Measure how many strangers the door admits, and how many of the staff it misses.

    DIR holds a folder of photos per person. Random galleries are enrolled from it, and everyone
    else plays a stranger. If DIR holds live/ and print/, the liveness check is measured instead.

    With settings, it uses that door's engine and stranger rate, and changes nothing there. Without,
    it uses the defaults.

    With --method, --matcher or --detector, each combination is tried, at one stranger rate.
    """
    from accessd.evaluation import spoofs, words
    from accessd.evaluation.comparison import Contest
    from accessd.evaluation.curves import Costs
    from accessd.evaluation.evaluate import Evaluation, Request
    from accessd.evaluation.rig import Rig
    from accessd.evaluation.sample import Protocol

    if any(map(math.isnan, costs)):
        raise click.UsageError("--costs takes two numbers, as in --costs 1000 1.")
    if page:
        check_page(page, "matplotlib")
    door, kinds = load_settings() if config_path() else None, spoofs.kinds_in(folder)
    is_contest = methods or matchers or detectors or fpir is not None
    if kinds and (gallery_size or photos > 1 or first or groups or pairs or is_contest):
        raise click.UsageError(
            "This folder measures liveness: leave out --gallery-size, --photos and every other "
            "option but --report and --json."
        )
    protocol = Protocol(folder, gallery_size, photos, first, not no_cache)
    if is_contest:
        if groups or pairs or costs != COSTS:
            raise click.UsageError(
                "A comparison takes no --groups, --pairs or --costs. Run those apart."
            )
        methods = methods or [door.recognition.engine if door else "onnx"]
        contest = Contest(methods, detectors, matchers, 0.01 if fpir is None else fpir)
        _compare(contest, protocol, door, page, as_json)
        return
    rig = Rig.of_door(door) if door else Rig.built_in()
    if kinds:
        _liveness(folder, kinds, rig, page, as_json)
        return
    request = Request(rig.settings.stranger_rate, Costs(*costs), groups, pairs)
    evaluation = Evaluation(protocol, request, rig.engine, progress)
    report(as_json, evaluation.as_json(), words.summary(evaluation))
    for warning in words.warnings(evaluation):
        note(warning)
    if page:
        from accessd.evaluation.report import rates_page

        write_page(page, rates_page(evaluation))


def _compare(
    contest: "Contest",
    protocol: "Protocol",
    door: "Settings | None",
    page: Path | None,
    as_json: bool,
) -> None:
    from accessd.evaluation import comparison, detectors, standings

    results = list(comparison.compare(contest, protocol, door, progress))
    tallies, tables = [], [standings.result_rows(results), standings.outcome_rows(results)]
    if len(contest.detectors) > 1:
        pair = {each.detector: each.sample.engine.detector for each in results}
        files = detectors.some_of([photo.file for photo in results[0].sample.surveyed])
        tallies = detectors.tallies(detectors.looks(progress(files, "Timing"), **pair))
        tables.append(standings.tally_rows(tallies))
    if as_json:
        for result in results:
            found = [asdict(each) for each in tallies if each.detector == result.detector]
            report(as_json, result.as_json() | ({"detection": found} if found else {}), "")
    else:
        parts = [standings.contest(results, contest.fpir), *("\n".join(table(t)) for t in tables)]
        report(as_json, {}, "\n\n".join(parts + [standings.DETECTORS] * bool(tallies)))
    for warning in standings.contest_warnings(results):
        note(warning)
    if page:
        from accessd.evaluation.report import comparison_page

        write_page(page, comparison_page(results, contest.fpir, tallies))


def _liveness(
    folder: Path, kinds: dict[str, Path], rig: "Rig", page: Path | None, as_json: bool
) -> None:
    from accessd.evaluation import spoofs

    showings = list(spoofs.show(kinds, rig, progress))
    errors = {kind: spoofs.frame_errors(showings, kind) for kind in kinds}
    record: dict[str, object] = {}
    lines = [
        f"{each.kind}/{each.person or ''}: {each.frames_passed} of {each.frames} frames passed as "
        f"live; {each.door_in_words()}"
        for each in showings
    ] + [""]
    for kind, rate in errors.items():
        outcome = "failed" if kind == spoofs.LIVE else "passed"
        record |= rate.as_json(f"{kind}_{outcome}", "people")
        lines.append(f"{kind.capitalize()} frames that {outcome}: {rate.in_words('people')}")
    record["people"] = [asdict(each) | {"admitted": each.admitted} for each in showings]
    report(as_json, record, "\n".join(lines))
    if not rig.settings.liveness:
        note("This door has liveness off. The figures are for having it on.")
    if page:
        from accessd.evaluation.report import liveness_page

        write_page(page, liveness_page(folder.resolve().name, showings, errors))
