"""Make the pictures of docs/how-it-works.md again, with the commands that it names.

    python tools/draw_pictures.py ORL

ORL holds s1/ to s40/, each with 1.pgm to 10.pgm. It needs the `dev` extra, Chromium and the models.
"""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import click
from PIL import Image
from playwright.sync_api import sync_playwright

from tests.support import Site
from tests.web import launch

FOLDER = Path(__file__).parent.parent / "docs" / "pictures"
PARTS = {
    "alignment": ("explanation", "#detection .steps"),
    "face-space": ("explanation", "#face-space"),
    "closest": ("explanation", "#closest table"),
    "roc": ("comparison", "#roc img"),
    "map": ("map", ".map svg"),
}


@click.command(help=__doc__)
@click.argument("orl", type=click.Path(exists=True, path_type=Path))
def main(orl: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        write_pages(orl, pages := Path(scratch))
        tab = launch(playwright).new_page(viewport={"width": 920, "height": 700})
        FOLDER.mkdir(exist_ok=True)
        for name, (page, part) in PARTS.items():
            tab.goto((pages / f"{page}.html").as_uri())
            tab.locator(part).screenshot(path=(file := FOLDER / f"{name}.png"))
            Image.open(file).convert("RGB").quantize(200).save(file, optimize=True)


def write_pages(orl: Path, pages: Path) -> None:
    for photo in orl.glob("*/[1-5].pgm"):
        (folder := pages / "staff" / photo.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, folder)
    site: Any = Site(pages / "door", "--engine", "eigenfaces")
    protocol = ("--method", "all", "--photos", 5, "--first")
    site.cli("evaluate", orl, *protocol, "--report", pages / "comparison.html")
    site.cli("people", "import", pages / "staff", "--consent", "research")
    site.cli("train", "eigenfaces")
    site.cli("explain", orl / "s7" / "9.pgm", "--report", pages / "explanation.html")
    # Two mistakes for the map to find: a misfiled photo, and one person enrolled twice.
    site.cli("enroll", "s20", orl / "s13" / "7.pgm", "--look-alike", "--consent", "research")
    site.cli(
        "enroll", "s9 again", *orl.glob("s9/[6-8].pgm"), "--look-alike", "--consent", "research"
    )
    site.cli("people", "map", "--report", pages / "map.html")


if __name__ == "__main__":
    main()
