"""`explain` and `people map`: pictures of what the door sees."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from accessd.cli.common import (
    PATH,
    Command,
    config_option,
    counted,
    json_option,
    note,
    open_desk,
    report,
    table,
    waiting,
)
from accessd.cli.pages import check_file, check_page
from accessd.core.errors import AccessdError

if TYPE_CHECKING:
    from accessd.admin.desk import Desk

LISTED = 20


def _page_option(default: str) -> Callable[[Any], Any]:
    words = f"The HTML page to write. [default: {default}]"
    return click.option(
        "-o", "--report", "page", type=PATH, default=default, metavar="FILE", help=words
    )


@click.command(cls=Command)
@click.argument("photo", type=PATH)
@_page_option("explanation.html")
@config_option
@json_option
def explain(photo: Path, page: Path, as_json: bool) -> None:
    """Write a page that shows how the door judges a photo, and who is most like it.

    It is logged as a search by photo.
    """
    check_page(page)
    from accessd.explaining import explanation, views
    from accessd.recognition.pipeline import Pipeline
    from accessd.vision import photos

    content, desk = photos.read(photo), open_desk()
    found = explanation.explain(desk, Pipeline(desk.settings, desk.db), content)
    _write(desk, page, views.explanation(desk.db, found).encode(errors="replace"))
    ranked = table([(f"  {each.score:6.3f}", each.person.id) for each in found.candidates])
    report(as_json, found.as_json() | {"report": str(page)}, "\n".join([found.verdict, *ranked]))
    if len(found.faces) > 1:
        note(
            f"There are {len(found.faces)} faces of similar size. The page shows which was judged."
        )
    if found.shortfall:
        note(found.shortfall)


@click.command("map", cls=Command)
@_page_option("map.html")
@click.option("--csv", "sheet", type=PATH, metavar="FILE", help="Also write each photo's point.")
@config_option
@json_option
def map_people(page: Path, sheet: Path | None, as_json: bool) -> None:
    """Draw the enrolled faces in two dimensions, and mark look-alikes and stray photos."""
    check_page(page)
    if sheet:
        check_file(sheet, "The points are a CSV file", ".csv")
    from accessd.explaining import gallery_map, views
    from accessd.recognition.pipeline import Pipeline

    desk = open_desk()
    with waiting("Drawing"):
        drawn = gallery_map.draw(desk, Pipeline(desk.settings, desk.db))
    _write(desk, page, views.gallery_map(desk.db, drawn).encode(errors="replace"))
    if sheet:
        _write(desk, sheet, drawn.as_csv())
    pairs, strays = drawn.look_alikes, drawn.strays
    people = counted(len(drawn.clusters), "person", "people")
    lines = [
        f"{counted(len(drawn.points), 'photo')} of {people}: "
        f"{counted(len(pairs), 'pair')} of look-alikes, and {counted(len(strays), 'stray photo')}.",
        *(f"  Alike: {each.one.person.id} and {each.other.person.id}" for each in pairs[:LISTED]),
        *(f"  Stray: photo {each.number} of {each.owner.person.id}" for each in strays[:LISTED]),
    ]
    report(as_json, drawn.as_json() | {"report": str(page)}, "\n".join(lines))


def _write(desk: "Desk", file: Path, content: bytes) -> None:
    """For its owner alone, since it shows who could pass for whom."""
    from accessd.store.files import check_outside, written_whole

    check_outside(desk.settings.state_dir, file)
    if file.is_symlink() or (file.exists() and not file.is_file()):
        raise AccessdError(f"{file} is a link or a device. Name a plain file.")
    with written_whole(file, 0o600) as output:
        output.write(content)
    note(f"Wrote {file}.")
