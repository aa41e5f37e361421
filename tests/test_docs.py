"""The manual's links lead somewhere, and it names every command."""

import re

import click
import pytest

from accessd.cli.main import main
from tests.support import ROOT

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (file, anchor)


def test_readme_lists_every_page_and_commands_md_every_command():
    readme, commands = ((ROOT / name).read_text() for name in ("README.md", "docs/commands.md"))
    assert [
        page for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme
    ] == []
    for name, command in main.commands.items():
        for verb in command.commands if isinstance(command, click.Group) else [""]:
            assert re.search(rf"`{name}\b[^`]*{verb}", commands), f"{name} {verb}"
