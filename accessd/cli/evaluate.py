"""`evaluate`: the door's error rates, measured on a folder."""

import math
import os
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from accessd.cli.common import (
    PATH,
    Command,
    config_option,
    config_path,
    groups_option,
    json_option,
    load_settings,
    no_cache_option,
    note,
    progress,
    report,
)
from accessd.core.errors import AccessdError
from accessd.core.people import MAX_PEOPLE

if TYPE_CHECKING:
    from accessd.evaluation.rig import Rig

COST = click.FloatRange(0, 1e12, min_open=True)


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
@groups_option
@click.option("--pairs", type=PATH, metavar="FILE", help="Also score a list in LFW's pairs format.")
@click.option("--report", "page", type=PATH, metavar="FILE", help="Write an HTML page with charts.")
@click.option(
    "--costs",
    type=(COST, COST),
    default=(1000, 1),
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
    """
    from accessd.evaluation import spoofs, words
    from accessd.evaluation.curves import Costs
    from accessd.evaluation.evaluate import Evaluation, Request
    from accessd.evaluation.rig import Rig

    if any(map(math.isnan, costs)):
        raise click.UsageError("--costs takes two numbers, as in --costs 1000 1.")
    if page:
        _check_can_write(page)
    rig = Rig.of_door(load_settings()) if config_path() else Rig.built_in()
    if kinds := spoofs.kinds_in(folder):
        if gallery_size or photos > 1 or groups or pairs:
            raise click.UsageError(
                "This folder measures liveness: leave out --gallery-size, --photos, --groups and "
                "--pairs."
            )
        _liveness(folder, kinds, rig, page, as_json)
        return
    rate = rig.settings.stranger_rate
    request = Request(
        folder, rate, Costs(*costs), gallery_size, photos, groups, pairs, not no_cache
    )
    evaluation = Evaluation(request, rig.engine, progress)
    report(as_json, evaluation.as_json(), words.summary(evaluation))
    for warning in words.warnings(evaluation):
        note(warning)
    if page:
        from accessd.evaluation.report import rates_page

        _write(page, rates_page(evaluation))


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

        _write(page, liveness_page(folder.resolve().name, showings, errors))


def _check_can_write(page: Path) -> None:
    """Before the long wait."""
    if not (find_spec("matplotlib") and find_spec("jinja2")):
        raise AccessdError("--report needs the reports extra: pip install '.[reports]'.")
    if page.is_dir() or not os.access(page if page.exists() else page.parent, os.W_OK):
        raise AccessdError(f"Cannot write {page}. Name a file in a folder that you can write to.")
    if page.suffix.lower() not in (".html", ".htm") and (page.suffix or page.is_file()):
        raise AccessdError(f"The report is a web page. Name a file that ends in .html, not {page}.")


def _write(page: Path, html: str) -> None:
    page.write_text(html, encoding="utf-8", errors="replace")
    note(f"Wrote {page}.")
