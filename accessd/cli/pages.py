"""Writing the HTML page of a command."""

import os
from importlib.util import find_spec
from pathlib import Path

from accessd.cli.common import note
from accessd.core.errors import AccessdError


def check_page(page: Path, *libraries: str) -> None:
    """Before the long wait."""
    if not all(map(find_spec, ("jinja2", *libraries))):
        raise AccessdError("The page needs the reports extra: pip install '.[reports]'.")
    check_file(page, "The report is a web page", ".html", ".htm")


def check_file(file: Path, what: str, *suffixes: str) -> None:
    """A slip must not overwrite a photo or the settings."""
    if file.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK):
        raise AccessdError(f"Cannot write {file}. Name a file in a folder that you can write to.")
    if file.suffix.lower() not in suffixes and (file.suffix or file.is_file()):
        raise AccessdError(f"{what}. Name a file that ends in {suffixes[0]}, not {file}.")


def write_page(page: Path, html: str) -> None:
    page.write_text(html, encoding="utf-8", errors="replace")
    note(f"Wrote {page}.")
