"""A CSV or XLSX file as rows of text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from accessd.core.errors import AccessdError
from accessd.trials import text

EXPECTED = "Save it as CSV or XLSX."
MAX_UNPACKED_MEGABYTES = 50
MAX_ROWS = 30_000  # three for each person, where each photo has its own
FEWER = "Keep to this site's staff."
MAX_COLUMNS = 200
SEPARATORS = ",;\t|"
_FILLED_ROW = re.compile(rb"</(?:v|is)></c>(?:<c [^>]*/>)*</row>")
_MERGED = re.compile(rb'<mergeCell ref="(\w+:\w+)"')
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*"str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')

Row = tuple[int, list[str]]  # with the number that a spreadsheet shows beside it


@dataclass(frozen=True)
class Grid:
    """A worksheet, or a text file split at one of the separators. Empty rows are left out."""

    sheet: str | None
    rows: Callable[[], Iterator[Row]]
    separator: str | None = None


def grids(path: Path, encoding: str | None) -> tuple[list[Grid], str | None]:
    """With the encoding, if that had to be guessed."""
    content = text.read_bytes(path, EXPECTED)
    if content.startswith(b"PK\x03\x04"):
        return _worksheets(path, content), None
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise AccessdError(f"{path} is an old Excel file, or has a password. {EXPECTED}")
    decoded, used = text.decode(content, path, EXPECTED, encoding)
    found = [Grid(None, partial(_split, path, decoded, each), each) for each in SEPARATORS]
    return found, None if encoding or used.startswith(("utf", "ascii")) else used


def _split(path: Path, content: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(content, newline="")
    try:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        for number, row in enumerate(rows, 1):
            if any(cells := [_tidy(cell) for cell in row[:MAX_COLUMNS]]):
                yield number, cells
    except csv.Error:
        raise AccessdError(
            f"{path} has a cell that does not end. Look for a stray quotation mark."
        ) from None


def _worksheets(path: Path, content: bytes) -> list[Grid]:
    with _as_workbook(path):
        parts = (archive := zipfile.ZipFile(io.BytesIO(content))).infolist()
        size = sum(part.file_size for part in parts if "/media/" not in part.filename)
        if size > MAX_UNPACKED_MEGABYTES * 1_000_000:
            raise AccessdError(
                f"{path} unpacks to over {MAX_UNPACKED_MEGABYTES} MB. Save the staff's sheet alone."
            )
        # Counted in the bytes, since parsing so many rows takes seconds.
        sheets = (archive.read(part) for part in parts if "worksheets/sheet" in part.filename)
        if any(len(_FILLED_ROW.findall(xml)) > 2 * MAX_ROWS for xml in sheets):
            raise AccessdError(f"{path} has a sheet of over {MAX_ROWS:,} rows. {FEWER}")
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    shown = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    return [Grid(sheet.title, partial(_rows_of, path, archive, sheet)) for sheet in shown]


def _rows_of(path: Path, archive: zipfile.ZipFile, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state them wrongly
    with _as_workbook(path):
        # openpyxl tells of these two only if it loads every cell first. Both would read as empty.
        xml = archive.read(sheet._worksheet_path)
        uncalculated = {coordinate_to_tuple(at.decode()) for at in _UNCALCULATED.findall(xml)}
        merged = {}  # by its top cell, the last row of each range
        for area in _MERGED.findall(xml):
            left, top, _, bottom = range_boundaries(area.decode())
            merged[top, left] = bottom or 0
        carried: dict[int, tuple[int, str]] = {}
        for number, row in enumerate(sheet.iter_rows(), 1):
            cells = [_shown(cell) for cell in row[:MAX_COLUMNS]]
            for place in range(len(cells) if uncalculated else 0):
                cells[place] = "#VALUE!" if (number, place + 1) in uncalculated else cells[place]
            if not any(cells):
                continue
            for place, cell in enumerate(cells):
                if bottom := merged.get((number, place + 1)):
                    carried[place] = bottom, cell
            for place, (bottom, cell) in carried.items():
                if number <= bottom:
                    cells += [""] * (place + 1 - len(cells))
                    cells[place] = cell
            yield number, cells


@contextmanager
def _as_workbook(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles that we do not use
            yield
    except AccessdError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise AccessdError(f"{path} is damaged, or not an Excel workbook. {EXPECTED}") from error


def _shown(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case bool(value):
            return "yes" if value else "no"
        case datetime() as value:
            return f"{value:%Y-%m-%d %H:%M}"
        case int(value) | float(value) if abs(value) >= 10**15:
            return f"{value:E}"  # Excel has dropped its last digits
        case int(value) | float(value) if value == int(value):
            padded = re.fullmatch("0+", cell.number_format or "")
            return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return _tidy(str(cell.value))


def _tidy(cell: str) -> str:
    """Without invisible marks, or the two ways to make a spreadsheet keep 007 as it is."""
    cell = re.sub("[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\x1a]", "", cell).strip()
    return re.sub(r"""^="(.*)"$|^'(?=[\d=+@-])""", r"\1", cell)
