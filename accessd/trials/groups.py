"""Which group each person is in, from a CSV file as spreadsheets save it."""

import csv
import io
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from accessd.core.errors import AccessdError
from accessd.core.people import folded
from accessd.trials.text import read_text
from accessd.vision.faces import Ints

EXPECTED = "Save it as CSV, with the columns person (a folder's name) and group."
PERSON_HEADINGS = ("person", "id", "folder", "name")
GROUP_HEADINGS = ("group", "sex", "gender")
MAX_GROUPS = 50


def read_groups(path: Path, names: Sequence[str]) -> dict[str, Ints]:
    """Each group's members, as places in `names`. Rows about other people are passed over."""
    text = read_text(path, EXPECTED)
    places = _places(names)
    try:
        # Of the usual separators, the right one is that with which most rows name somebody.
        readings = [_memberships(text, separator, places) for separator in ",;\t|"]
    except csv.Error as error:
        raise AccessdError(f"{path} is not a CSV file: {error}. {EXPECTED}") from error
    if not (rows := max(readings, key=len)):
        raise AccessdError(
            f"{path} puts nobody from the folder, such as {names[0]}, in a group. {EXPECTED}"
        )
    spellings: dict[str, str] = {}
    members: dict[str, set[int]] = defaultdict(set)
    for place, group in rows:
        members[spellings.setdefault(folded(group), group)].add(place)
    if len(members) > MAX_GROUPS:
        raise AccessdError(f"{path} names over {MAX_GROUPS} groups. {EXPECTED}")
    return {group: np.array(sorted(members[group])) for group in sorted(members, key=folded)}


def _places(names: Sequence[str]) -> dict[str, int]:
    # A spreadsheet saves 007 as 7. The name as it stands comes last, so that it wins.
    numbers = {str(int(name)): place for place, name in enumerate(names) if name.isdecimal()}
    return numbers | {folded(name): place for place, name in enumerate(names)}


def _memberships(text: str, separator: str, places: dict[str, int]) -> list[tuple[int, str]]:
    columns: list[int] = []
    found: list[tuple[int, str]] = []
    for row in csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
    ):
        cells = [folded(cell) for cell in row]
        filled = [index for index, cell in enumerate(cells) if cell]
        headings = [
            [cells.index(heading) for heading in known if heading in cells]
            for known in (PERSON_HEADINGS, GROUP_HEADINGS)
        ]
        if all(headings):
            columns, found = [headings[0][0], headings[1][0]], []
        elif (columns or len(filled) == 2) and set(columns or filled) <= set(filled):
            person, group = columns or filled
            if cells[person] in places:
                found.append((places[cells[person]], " ".join(row[group].split())))
    return found
