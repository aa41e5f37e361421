"""A date or a time, as an admin types and reads it.

The forms are listed, not guessed: a general parser takes `Fri 15.30` for the 15th of the month.
"""

import contextlib
import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from accessd.core.errors import AccessdError
from accessd.core.hours import minute_of_day, weekday
from accessd.core.rights import Cardholder

RELATIVE = {"yesterday": -1, "today": 0, "": 0, "tomorrow": 1}
MONTHS = "january february march april may june july august september october november december"
YEARS = range(1970, 2200)
# Further ahead than this, a date with no year could as well be the one just past.
NO_YEAR = timedelta(183)
HINT = "Write it as 2027-01-06, `2027-01-06 17:00`, `6 Jan`, `Fri 18:30` or `tomorrow`."

_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\d(t\d\d:\d\d|[t ]\d\d:\d\d:\d\d(\.\d+)?)(z|[+-]\d\d:\d\d)")
_TIME_OF_DAY = re.compile(
    # With nothing before it, 13.01 may be a date.
    r"(?:^(?!\d+\.\d+$)| |(?<=\d)t)(?:at )?(\d{1,2})(?=[:.]\d| ?[ap]m)"
    r"(?:[:.](\d\d))?(?::(\d\d))? ?([ap]m)?$"
)


def read_time(
    text: str,
    now: datetime,
    zone: tzinfo,
    day_alone_h: int = 0,
    after: date | None = None,
    *,
    past: bool = False,
) -> datetime:
    """In that zone. A day with no time stands for that hour of it, where 24 is its end.

    A weekday alone is the first from today on, or from `after` if that is later. With `past`, it
    is the last up to today, and so is a date with no year.
    """
    written = " ".join(text.lower().replace(",", " ").split())
    try:
        if written == "now":
            when = now.replace(microsecond=0)
        elif _RFC_3339.fullmatch(written):
            when = datetime.fromisoformat(written.upper())
        else:
            day, since_midnight = _split(written, day_alone_h)
            today = now.astimezone(zone).date()
            first = today - timedelta(6) if past else max(today, after or today)
            midnight = datetime.combine(_day(day, today, first), time(), zone)
            when = midnight + since_midnight
        if not written or when.year not in YEARS:
            raise ValueError
    except (ValueError, OverflowError):
        raise AccessdError(f"Cannot read the time {text!r}. {HINT}") from None
    return when.astimezone(UTC).astimezone(zone)  # which mends a time that spring skips


def time_in_words(when: datetime) -> str:
    return f"{when:%a %Y-%m-%d %H:%M}"


def validity_in_words(holder: Cardholder) -> str:
    ends = [f"from {time_in_words(holder.valid_from)}"] if holder.valid_from else []
    if (until := holder.valid_until) and until.time() == time():
        ends.append(f"until the end of {until - timedelta(days=1):%a %Y-%m-%d}")
    elif until:
        ends.append(f"until {time_in_words(until)}")
    return " ".join(ends)


def _split(text: str, day_alone_h: int) -> tuple[str, timedelta]:
    since_midnight = timedelta(hours=day_alone_h)
    if clock := _TIME_OF_DAY.search(text := text.replace("noon", "12pm")):
        hours, minutes, seconds, half = clock.groups()
        if not half and hours in tuple("123456"):
            raise AccessdError(f"{text!r} can be morning or afternoon. Add am or pm.")
        since_midnight = timedelta(0, minute_of_day(hours, minutes, half) * 60 + int(seconds or 0))
        text = text[: clock.start()]
    return text, since_midnight


def _day(text: str, today: date, first_day: date) -> date:
    if text in RELATIVE:
        return today + timedelta(RELATIVE[text])
    first, _, rest = text.partition(" ")
    span = (today - timedelta(364), today) if first_day < today else (today, today + NO_YEAR)
    if (named := weekday(first.rstrip("."))) is None:
        return _date(text, span)
    day = _date(rest, span) if rest else first_day + timedelta((named - first_day.weekday()) % 7)
    if day.weekday() != named:
        raise AccessdError(f"{day:%d %B %Y} is a {day:%A}, not as in {text!r}. Correct one.")
    return day


def _date(text: str, span: tuple[date, date]) -> date:
    if parts := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text):
        return date(*map(int, parts.groups()))
    if parts := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", text):
        one, other, year = map(int, parts.groups())
        readings = [date(year, m, d) for m, d in {(one, other), (other, one)} if m <= 12]
        if len(readings) > 1:
            raise AccessdError(
                f"{text} can be {min(readings):%d %B} or {max(readings):%d %B}. {HINT}"
            )
        return min(readings)
    day, name = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]{3,9})\.?"
    for form in (f"{day}[ -]{name}", f"{name} {day}"):
        if parts := re.fullmatch(rf"{form}(?:[ -](?P<year>\d{{4}}))?", text):
            month = [each.startswith(parts["month"]) for each in MONTHS.split()].index(True) + 1
            if parts["year"]:
                return date(int(parts["year"]), month, int(parts["day"]))
            return _within(month, int(parts["day"]), *span)
    raise ValueError


def _within(month: int, day: int, first: date, last: date) -> date:
    for year in (first.year, last.year):
        with contextlib.suppress(ValueError):
            if first <= date(year, month, day) <= last:
                return date(year, month, day)
    raise AccessdError(f"That is no date between {first} and {last}. Give its year too.")
