"""What a spreadsheet, or a folder of people, says of each person."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from pathlib import Path

from accessd.admin.consent import EXAMPLE, Answer, Consent, answer_in, dates_in
from accessd.admin.groups import NO_GROUP
from accessd.admin.rights import Changes
from accessd.admin.sheets.cells import FEWER, MAX_ROWS
from accessd.admin.sheets.dates import Order, is_after, order_of, read_date
from accessd.admin.sheets.pictures import Pictures
from accessd.admin.sheets.table import Record, Table, read_table
from accessd.core.cards import checked_card_number
from accessd.core.errors import AccessdError
from accessd.core.people import label
from accessd.vision.albums import read_album

DATES = {"valid_from": 0, "valid_until": 24}  # the hour that a day alone stands for
BLANK = r"[-\u2013\u2014]+|#?n/?a|null|nan|nat|00[-./]00[-./]0000|0000-00-00"
LEFT = (
    r"(inactive|not active|left|leavers?|terminated|offboarded|former|ex|resigned|retired"
    r"|dismissed|revoked|disabled|suspended|deceased|inaktiv|ausgeschieden|inactif)\b.*|no|n|false|0|nein|non"
)
STAYS = (
    r"active|current|employed|employee|enabled|staff|new( hire| starter)?|starter|probation|intern"
    r"|(full|part).?time|permanent|temp(orary)?|contract(or)?|visitor|on leave|yes|y|true|1|x"
    r"|aktiv|actif|activo|ja|oui|"
)
FOOTER = r"((grand|sub) ?)?totals?\b.*|(sum|(head)?count|number of .*|summe|gesamt|anzahl):?"


@dataclass(frozen=True)
class Reading:
    """How to read the file, where it does not say."""

    consent: str | None = None
    notice: str | None = None
    photos: Path | None = None
    dates: Order | None = None
    sheet: str | None = None
    encoding: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    confined: bool = False


@dataclass(frozen=True)
class Entry:
    row: int | None  # None for a folder
    id: str
    changes: Changes = field(default_factory=Changes)
    card: str | None = None
    photos: list[Path] | None = None  # None if the sheet has none for anyone
    answer: Answer | None = None  # None if it does not ask
    consent: Consent | None = None
    was_asked: bool = False  # whether the answer is their own cell, and not an option's
    has_left: bool = False
    skipped: str | None = None
    flaw: str | None = None


@dataclass(frozen=True)
class Staff:
    entries: list[Entry]
    notes: list[str] = field(default_factory=list)
    loose: list[Path] = field(default_factory=list)  # photos that are in nobody's folder


def read_staff(path: Path, reading: Reading, zone: tzinfo) -> Staff:
    stated = None if reading.consent is None else Consent.stated(reading.consent, reading.notice)
    if not path.exists():
        raise AccessdError(f"{path} is missing. Name a spreadsheet, or a folder of people.")
    if path.is_dir():
        return _folder(path, stated)
    table = read_table(path, reading.sheet, reading.encoding, reading.columns)
    has_photos = bool(reading.photos or "photo" in table.fields)
    if has_photos and not (stated or table.fields & {"consent", "consent_date"}):
        raise AccessdError(
            f"{path} has no column named consent, and a photo is not consent. Add one or, if "
            f"everyone in it has agreed, say how: {EXAMPLE}."
        )
    if reading.photos and not reading.photos.is_dir():
        raise AccessdError(f"{reading.photos} is not a folder. Correct --photos.")
    root = reading.photos or path.parent
    pictures = Pictures(root, confined=reading.confined) if has_photos else None
    dates = (record.cells.get(name, "") for record in table.records for name in DATES)
    sheet = _Sheet(table, reading, stated, pictures, reading.dates or order_of(dates), zone)
    entries = _with_leavers([sheet.entry(record) for record in table.records])
    return Staff(_reconciled(entries), table.notes)


def _folder(path: Path, consent: Consent | None) -> Staff:
    album = read_album(path)
    if consent is None:
        raise AccessdError(
            f"A folder holds no consent. If everyone has agreed, say how: {EXAMPLE}."
        )
    if len(album.people) > MAX_ROWS:
        raise AccessdError(f"{path} has over {MAX_ROWS:,} folders. {FEWER}")
    entries = []
    for name, photos in album.people.items():
        try:
            entry = Entry(None, label(name, "ID"), {}, None, photos, Answer.YES, consent)
        except AccessdError as error:
            entry = Entry(None, name, flaw=str(error))
        entries.append(entry)
    return Staff(entries, loose=album.loose)


@dataclass(frozen=True)
class _Sheet:
    table: Table
    reading: Reading
    stated: Consent | None
    pictures: Pictures | None
    order: Order | None
    zone: tzinfo

    def entry(self, record: Record) -> Entry:
        cells = {
            name: cell
            for name, cell in record.cells.items()
            if name in ("id", "name", "first_name", "last_name")
            or not re.fullmatch(BLANK, cell.casefold())
        }
        entry = Entry(record.row, cells.get("id", "")[:200], flaw=record.flaw)
        # A lone word is a heading, unless a photo is named by it.
        is_lone = (
            cells.keys() <= {"id"} and not record.flaw and not re.fullmatch(r"\S*\d\S*", entry.id)
        )
        has_photo = is_lone and self.pictures and self.pictures.of(entry.id)
        if (is_lone and not has_photo) or re.fullmatch(FOOTER, entry.id.casefold()):
            return replace(entry, skipped="It is a remark, and not a person.", flaw=None)
        if record.flaw:
            return entry
        try:
            # First: a no must be seen, whatever else is wrong.
            entry = self._with_answer(entry, cells)
            return self._read(entry, cells)
        except AccessdError as error:
            return replace(entry, flaw=str(error))

    def _read(self, entry: Entry, cells: dict[str, str]) -> Entry:
        person_id, card = label(_whole(entry.id), "ID"), cells.get("card")
        photos = None
        if self.pictures and "photo" in self.table.fields:
            photos = self.pictures.named(cells["photo"]) if "photo" in cells else []
        elif self.pictures:
            photos = self.pictures.of(person_id)
        has_card = card and card.casefold() not in ("none", "no")
        if card and has_card and not re.search(r"\d|^[A-Fa-f:]{8,}$", card):
            raise AccessdError(
                f"{card[:40]!r} is not a card's number. Empty the cell until there is one."
            )
        status = cells.get("status", "").casefold()
        if not (has_left := bool(re.fullmatch(LEFT, status))) and not re.fullmatch(STAYS, status):
            raise AccessdError(
                f"Cannot tell from {status[:40]!r} if they may enter. Write active or left."
            )
        return replace(
            entry,
            id=person_id,
            changes=self._changes(cells),
            card=checked_card_number(_whole(card)) if card and has_card else None,
            photos=photos,
            has_left=has_left,
        )

    def _changes(self, cells: dict[str, str]) -> Changes:
        changes: Changes = {}
        parts = [cells.get("first_name"), cells.get("last_name")]
        # Beside a first name, a column `name` holds the surname.
        if "name" in cells and self.table.fields & {"first_name", "last_name"} != {"first_name"}:
            parts = [cells["name"]]
        elif "name" in cells:
            parts = [None if str(parts[0]) in cells["name"] else parts[0], cells["name"]]
        if name := " ".join(" ".join(filter(None, parts)).split()):
            changes["name"] = label(name, "name")
        if "groups" in cells:
            named = (each.strip() for each in re.split(r"[,;|\n]", cells["groups"]))
            changes["groups"] = [each for each in named if each and each.casefold() != NO_GROUP]
        if "valid_from" in cells:
            changes["valid_from"] = self._date(cells, "valid_from")
        if "valid_until" in cells:
            changes["valid_until"] = self._date(cells, "valid_until")
        return changes

    def _date(self, cells: dict[str, str], name: str) -> datetime | None:
        return read_date(cells[name], self.order, self.zone, DATES[name])

    def _with_answer(self, entry: Entry, cells: dict[str, str]) -> Entry:
        asked = [name for name in ("consent", "consent_date") if name in self.table.fields]
        if not asked:
            return replace(entry, answer=Answer.YES if self.stated else None, consent=self.stated)
        answer, consent = answer_in(cells.get(asked[0], "")), None
        if answer is Answer.YES:
            for name in asked:
                self._check_given(cells.get(name, ""))
            words = (*map(cells.get, asked), self.reading.consent)
            consent = Consent.stated("; ".join(filter(None, words)), self.reading.notice)
        return replace(entry, answer=answer, consent=consent, was_asked=True)

    def _check_given(self, cell: str) -> None:
        today = datetime.now(self.zone).date()
        for written in dates_in(cell):
            if is_after(today, written, self.order):
                raise AccessdError(
                    f"The consent's date, {written}, is after today, {today}. Correct it, or "
                    "write pending until they have consented."
                )


def _with_leavers(entries: list[Entry]) -> list[Entry]:
    """Those under a heading such as `Leavers`, up to the next heading."""
    marked, have_left = [], False
    for entry in entries:
        if entry.skipped and entry.id:
            have_left = bool(re.fullmatch(LEFT, entry.id.casefold()))
        marked.append(replace(entry, has_left=entry.has_left or have_left))
    return marked


def _whole(number: str) -> str:
    """An ID or a card's number, which a spreadsheet may have taken for a quantity."""
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+|#N/A", number, re.IGNORECASE):
        raise AccessdError(
            f"The spreadsheet has made {number} of it. Format the column as text, and retype it."
        )
    return re.sub(r"^(\d+)[.,]0$", r"\1", number)


def _reconciled(entries: list[Entry]) -> list[Entry]:
    """Rows of one ID become one, if they differ only in their photos. A card has one owner."""
    by_id, by_card = defaultdict(list), defaultdict(set)
    for place, entry in enumerate(entries):
        if entry.id and not entry.skipped:
            by_id[entry.id.casefold()].append(place)
        if entry.card:
            by_card[entry.card].add(entry.id.casefold())
    for first, *others in by_id.values():
        rows = [entries[place] for place in (first, *others)]
        terms = [replace(each, row=None, id="", photos=None) for each in rows]
        if any(each != terms[0] for each in terms):
            numbers = ", ".join(str(each.row) for each in rows[:5])
            flaw = f"The rows {numbers} have this ID, and disagree. Keep one."
            for place in (first, *others):
                entries[place] = replace(entries[place], flaw=entries[place].flaw or flaw)
        elif rows[0].card and len(owners := by_card[rows[0].card]) > 1:
            flaw = f"{' and '.join(sorted(owners)[:3])} have the same card. Give each their own."
            for place in (first, *others):
                entries[place] = replace(entries[place], flaw=flaw)
        elif others and not rows[0].flaw:
            if rows[0].photos is not None:
                photos = [photo for each in rows for photo in each.photos or ()]
                entries[first] = replace(rows[0], photos=list(dict.fromkeys(photos)))
            for place in others:
                entries[place] = replace(
                    entries[place], skipped=f"It is part of row {rows[0].row}."
                )
    return entries
