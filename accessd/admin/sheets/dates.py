"""A spreadsheet's dates. Each must mean the same on any day, so that importing again is safe."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Literal, get_args

from accessd.admin.times import read_time
from accessd.core.errors import AccessdError

Order = Literal["dmy", "mdy"]

OPEN_ENDED = r"none|never|permanent|indefinite|unlimited|ongoing|open|no end( date)?|.*\b9999\b.*"
EXCEL_EPOCH = date(1899, 12, 30)
_NUMBERS = re.compile(r"(?<![\d/.:-])(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?![\d/:-])")


def order_of(cells: Iterable[str]) -> Order | None:
    """Whether the day or the month comes first, if some date shows it and none contradicts it."""
    pairs = [(int(parts[1]), int(parts[2])) for parts in map(_NUMBERS.search, cells) if parts]
    day_first, month_first = (any(p[n] > 12 >= p[1 - n] for p in pairs) for n in (0, 1))
    return None if day_first == month_first else "dmy" if day_first else "mdy"


def read_date(cell: str, order: Order | None, zone: tzinfo, day_alone_h: int) -> datetime | None:
    """By the door's wall clock, or None for no limit."""
    text = " ".join(cell.casefold().split())
    if re.fullmatch(OPEN_ENDED, text):
        return None
    text = re.sub(r"[ t](0?0:00(:00(\.0+)?)?z?|12:00(:00)? ?am)$", "", text)  # how a day is stored
    if re.fullmatch(r"[2-7]\d{4}", text):  # a date cell that has lost its format
        text = str(EXCEL_EPOCH + timedelta(int(text)))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    text = re.sub(r"^(\d\d?[ -][a-z]+[ -])(\d\d)$", lambda m: m[1] + _year(m[2]), text)
    text = _NUMBERS.sub(lambda parts: _iso(parts, order), text)
    try:
        if re.search(r"\d{4}", text):
            return read_time(text, datetime.now(UTC), zone, day_alone_h).replace(tzinfo=None)
    except AccessdError:
        pass
    raise AccessdError(f"Cannot read the date {cell[:40]!r}. Write it as 2027-01-31.")


def is_after(today: date, written: str, order: Order | None) -> bool:
    """However it may be read. What is no date is not."""
    readings = []
    for each in [order] if order else get_args(Order):
        with suppress(AccessdError):
            readings.append(read_date(written, each, UTC, 0))
    return bool(readings) and all(when and when.date() > today for when in readings)


def _iso(parts: re.Match[str], order: Order | None) -> str:
    one, other = int(parts[1]), int(parts[2])
    if (order := order or order_of([parts[0]])) is None and one != other and max(one, other) <= 12:
        raise AccessdError(
            f"{parts[0]} can have the day or the month first, and the sheet does not settle "
            "which. Give --dates dmy or --dates mdy."
        )
    day, month = (other, one) if order == "mdy" else (one, other)
    return f"{_year(parts[3])}-{month}-{day}"


def _year(digits: str) -> str:
    return digits if len(digits) == 4 else f"{19 if digits >= '70' else 20}{digits}"
