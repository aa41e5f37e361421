"""Finding the table in a file: its heading row, and which column holds what."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from accessd.admin.sheets import cells
from accessd.admin.sheets.cells import FEWER, MAX_ROWS, Grid
from accessd.core.errors import AccessdError
from accessd.core.people import folded

MAX_TITLE_ROWS = 30

_WHO = "(employee|emp|staff|person|personnel|user|worker|member|payroll)"
_NUMBER = "(id|no|nr|num|number|code|ref)"
# Matched against a heading in lower case, without its spaces, accents and punctuation.
HEADINGS = {
    "id": f"id|id(no|number)|identifier|{_WHO}{_NUMBER}|personal(nr|nummer)|matricule"
    "|username|login|(n|no|num|numero|id)(de)?empleado|mitarbeiter(nr|nummer|id)",
    "name": f"({_WHO}|full|display|legal)?name|nom|nombre|naam",
    "first_name": "(first|given|fore)names?|vorname|prenom",
    "last_name": "(last|family|sur)name|nachname|apellidos?",
    "photo": rf"{_WHO}?(photo|photograph|picture|image|foto|headshot|portrait|pic|bild)s?"
    r"(file|path|filename|filepath)?s?\d*|file(name|path)?",
    "consent": "(face|facial|biometric|photo|gdpr)?(recognition)?consent"
    "(ed|given|signed|status|received|obtained|form|note|text|yn|yesno)?|optin"
    "|consent(to|for)(face|facial|biometric)[a-z]*"
    "|einwilligung|consentement|consentimiento",
    "consent_date": "consent(ed|given|signed)?(date|on)|dateofconsent",
    "groups": "(access|door)?groups?|accesslevels?|gruppen?",
    "valid_from": "(valid|access|active)(from|start)(date)?|from|starts?|start(date|s?on)"
    "|fromdate|datefrom|firstday|gultig(ab|von)|eintritt(sdatum)?|datededebut",
    "valid_until": "(valid|access|active|contract)(until|till|to|through|thru|end)(date)?|until|to"
    "|ends?|end(date|s?on)|todate|dateto|lastday|expir(es|y|ation)(date|on)?"
    "|(leaving|leave|termination|exit)date|lastworkingday|gultigbis|austritt(sdatum)?|datedefin",
    "card": f"(access)?(card|badge|fob|keyfob|rfid|tag)({_NUMBER}|uid|serial)?|karte(nnummer)?",
    "status": f"({_WHO}|employment)?status|(is)?active",
}
# Taken only where no column has a plainer heading.
LESSER = {"id": f"person|{_NUMBER}", "name": "employee|person|staff"}


@dataclass(frozen=True)
class Record:
    row: int
    cells: dict[str, str]  # by field, without the empty ones
    flaw: str | None = None


@dataclass(frozen=True)
class Table:
    fields: frozenset[str]
    records: list[Record]
    notes: list[str]


@dataclass(frozen=True)
class _Heading:
    grid: Grid
    row: int
    cells: list[str]
    columns: dict[str, list[int]]


def read_table(
    path: Path, sheet: str | None, encoding: str | None, named: Mapping[str, str]
) -> Table:
    """`named` gives the headings of fields that would not be recognised."""
    if unknown := named.keys() - HEADINGS.keys():
        raise AccessdError(f"No column is called {min(unknown)}. They are {', '.join(HEADINGS)}.")
    grids, guessed = cells.grids(path, encoding)
    heading = _chosen(path, _sheets(path, grids, sheet), named)
    if missing := named.keys() - heading.columns.keys():
        raise AccessdError(f"{path} has no heading {named[min(missing)]!r}. Correct --column.")
    for field, columns in heading.columns.items():
        if len(columns) > 1 and field != "photo":
            both = " and ".join(repr(heading.cells[column]) for column in columns[:2])
            raise AccessdError(
                f"In {path}, {both} could each be the column {field}. Rename the one that is not."
            )
    below = (row for row in heading.grid.rows() if row[0] > heading.row)
    rows = list(islice(below, MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise AccessdError(f"{path} has over {MAX_ROWS:,} rows. {FEWER}")
    records = [_record(heading, *row) for row in rows if row[1] != heading.cells]
    if not records:
        raise AccessdError(f"{path} has nobody under its headings. Add a row for each person.")
    used = {column for columns in heading.columns.values() for column in columns}
    unused = [cell for column, cell in enumerate(heading.cells) if cell and column not in used]
    doubts = "withdraw|optout|optedout|objection|widerruf"
    doubts += "" if "consent" in heading.columns else "|consent|einwillig|agree"
    if doubt := next((cell for cell in unused if re.search(doubts, _plain(cell))), None):
        raise AccessdError(
            f"In {path}, the column {doubt!r} may say who has not consented. Put the answers in "
            "one column named consent, and remove or rename this one."
        )
    if doubt := next(
        (cell for cell in unused if re.fullmatch("(has)?left|leaver|terminated", _plain(cell))),
        None,
    ):
        raise AccessdError(
            f"In {path}, the column {doubt!r} says who has left. Write active or left in a column "
            "named status, and remove this one."
        )
    notes = [f"These columns are not used: {', '.join(unused)}."] if unused else []
    if guessed:
        notes.append(f"It was read as {guessed}. If a name looks wrong, give its --encoding.")
    return Table(frozenset(heading.columns), records, notes)


def _sheets(path: Path, grids: list[Grid], sheet: str | None) -> list[Grid]:
    names = [grid.sheet for grid in grids if grid.sheet]
    if not (sheet and names):
        return grids
    if named := [grid for grid in grids if str(grid.sheet).casefold() == sheet.casefold()]:
        return named
    raise AccessdError(f"{path} has no sheet {sheet}. It has {', '.join(names)}.")


def _chosen(path: Path, grids: list[Grid], named: Mapping[str, str]) -> _Heading:
    best = [heading for grid in grids if (heading := _heading(grid, named))]
    usable = [each for each in best if "id" in each.columns and len(each.columns) > 1]
    if not usable:
        closest = max(best, key=lambda each: (len(each.columns), len(each.cells)), default=None)
        seen = f" It has: {', '.join(filter(None, closest.cells))[:200]}." if closest else ""
        raise AccessdError(
            f"{path} needs a row of headings: id, and at least one of name, photo, consent, "
            f"groups, valid from, valid until and card.{seen} "
            "Rename them, or give --column id=HEADING."
        )
    if len(sheets := [each.grid.sheet for each in usable if each.grid.sheet]) > 1:
        raise AccessdError(f"{path} has people on {', '.join(sheets)}. Name one with --sheet.")
    return max(usable, key=lambda each: len(each.columns))


def _heading(grid: Grid, named: Mapping[str, str]) -> _Heading | None:
    top = [
        _Heading(grid, *row, _columns(row[1], named)) for row in islice(grid.rows(), MAX_TITLE_ROWS)
    ]
    return max(top, key=lambda each: len(each.columns), default=None)


def _columns(row: list[str], named: Mapping[str, str]) -> dict[str, list[int]]:
    plain = [_plain(cell) for cell in row]
    columns = {
        field: found
        for field, heading in named.items()
        if (found := [n for n, cell in enumerate(row) if folded(cell) == folded(heading)])
    }
    for patterns in (HEADINGS, LESSER):
        taken = {column for found in columns.values() for column in found}
        for field, pattern in patterns.items():
            found = [n for n, cell in enumerate(plain) if re.fullmatch(pattern, cell)]
            exact = [n for n in found if plain[n] == _plain(field) and field != "photo"]
            found = [n for n in exact or found if n not in taken]
            if found and field not in columns and field not in named:
                columns[field] = found
    return columns


def _plain(heading: str) -> str:
    heading = re.sub(r"\(.*\)|\[.*\]", "", heading[:100])  # a hint, as in `Until (dd/mm/yyyy)`
    heading = re.sub(r"(?<=\w) ?#$", "no", heading.strip())
    return re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", heading.casefold()))


def _record(heading: _Heading, number: int, row: list[str]) -> Record:
    found = {
        field: "\n".join(row[column] for column in columns if row[column:] and row[column])
        for field, columns in heading.columns.items()
    }
    flaw = None
    if failed := [
        field for field, cell in found.items() if re.match(r"#(VALUE|REF|NAME|DIV|NUM)", cell)
    ]:
        flaw = (
            f"The formula for {failed[0]} has no value. Mend it in a spreadsheet program, and save."
        )
    if separator := heading.grid.separator:
        width = len(heading.cells)
        if any(row[width:]):
            flaw = (
                f"It has more cells than headings. Put quotes around any that holds {separator!r}."
            )
        elif any("\n" in cell and cell.count(separator) >= max(width - 1, 2) for cell in row):
            flaw = "A cell runs on into the rows below. Look for a stray quotation mark."
    return Record(number, {field: cell for field, cell in found.items() if cell}, flaw)
