import csv
import io
import zipfile
from datetime import UTC, date, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from accessd.admin.consent import Answer, Consent, answer_in
from accessd.admin.sheets import table
from accessd.admin.sheets.dates import is_after, read_date
from accessd.admin.sheets.staff import Reading, read_staff
from accessd.core.errors import AccessdError

ROWS = [
    ["id", "name", "photo", "consent", "groups", "valid until", "card"],
    ["007", "Zoë O'Brien, Jr", "photos/zoe.jpg", "yes", "lab, default", "2031-01-06", "0004711"],
    ["e2", "José Müller", "photos/jose.jpg", "no", "", "2031-03-25", ""],
]


@pytest.fixture(autouse=True)
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    for name in ("zoe", "jose"):
        (tmp_path / "photos" / f"{name}.jpg").touch()
    return tmp_path


def as_text(rows=ROWS, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def as_workbook(*sheets, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"s{number}")
        for row in rows:
            sheet.append(row)
        change(sheet)
    book.save(content := io.BytesIO())
    return content.getvalue()


def entries(folder, content, **how):
    (folder / "staff").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_staff(folder / "staff", Reading(**how), UTC).entries


def meaning(folder, content, **how):
    found = [each for each in entries(folder, content, **how) if not each.skipped]
    return [(e.id, e.changes, e.card, e.photos, e.answer, e.flaw) for e in found]


def typed(sheet):
    sheet["A2"], sheet["F2"], sheet["G2"], sheet["D2"] = 7, date(2031, 1, 6), 4711, True
    sheet["A2"].number_format = "000"


CLEAN = as_text()
SYNONYMS = ["Employee No.", "Full Name", "Picture", "Consent given?", "Access group"]
FORMS = {
    "semicolons": as_text(delimiter=";"),
    "tabs in UTF-16": as_text(delimiter="\t").encode("utf-16"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "old Mac line ends": as_text(lineterminator="\r"),
    "title": f"Staff, January\n\nid\n{CLEAN}",
    "sep line": "sep=;\n" + as_text(delimiter=";"),
    "empty rows and a total": CLEAN.replace("\r\n", "\n,,,\n\n") + "Total,2\nPrinted on Monday\n",
    "heading repeated": as_text([*ROWS[:2], ROWS[0], ROWS[2]]),
    "capitals": as_text([[cell.upper() for cell in ROWS[0]], *ROWS[1:]]),
    "synonyms": as_text([[*SYNONYMS, "End date (dd/mm/yyyy)", "Badge #"], *ROWS[1:]]),
    "other order": as_text([["", *row[::-1], "x"] for row in ROWS]),
    "padding": as_text([[f" {cell}\xa0" for cell in row] for row in ROWS]),
    "guarded zeros": CLEAN.replace("007", "'007").replace("0004711", '="0004711"'),
    "backslashes": CLEAN.replace("photos/", ".\\Photos\\").replace(".jpg", ".JPG"),
    "drive": CLEAN.replace("photos/", "H:\\HR\\photos\\"),
    "day first": CLEAN.replace("2031-01-06", "06.01.2031").replace("2031-03-25", "25.03.2031"),
    "month first": CLEAN.replace("2031-01-06", "1/6/31").replace("2031-03-25", "3/25/31"),
    "months": CLEAN.replace("2031-01-06", "06-Jan-31").replace("2031-03-25", '"March 25, 2031"'),
    "stamps": CLEAN.replace("2031-01-06", "47854").replace("03-25", "03-25 00:00:00"),
    "xlsx": as_workbook([["Notes"]], [["Staff"], [], *ROWS]),
    "xlsx with types": as_workbook(ROWS, change=typed),
}


def test_clean_sheet_says_what_it_says(folder):
    until = datetime.fromisoformat("2031-01-07")  # the last day counts in full
    changes = {"name": "Zoë O'Brien, Jr", "groups": ["lab", "default"], "valid_until": until}
    zoe, jose = meaning(folder, CLEAN)
    assert zoe == ("007", changes, "4711", [folder / "photos/zoe.jpg"], Answer.YES, None)
    assert (jose[2], jose[4]) == (None, Answer.NO)


@pytest.mark.parametrize("form", FORMS)
def test_sheet_as_offices_save_it_says_the_same(folder, form):
    assert meaning(folder, FORMS[form]) == meaning(folder, CLEAN)


@pytest.mark.parametrize(
    ("name", "encoding", "option"),
    [
        ("Иван Петров", "cp1251", None),
        ("Łukasz Wałęsa", "cp1250", "cp1250"),
        ("王伟", "gbk", "gbk"),
    ],
)
def test_other_code_pages(folder, name, encoding, option):
    (entry,) = entries(folder, f"id,name\n1,{name}\n".encode(encoding), encoding=option)
    assert entry.changes == {"name": name}


def test_ambiguous_date_is_refused_by_name_until_an_option_settles_it(folder):
    sheet = "id,until\na,06/01/2031\n"
    assert "06/01/2031" in entries(folder, sheet)[0].flaw
    assert "--dates" in entries(folder, f"{sheet}b,13/01/2031\nc,01/13/2031\n")[0].flaw
    assert entries(folder, sheet, dates="mdy")[0].changes["valid_until"].month == 6
    assert "13/01/2031" in entries(folder, "id,until\na,13/01/2031\n", dates="mdy")[0].flaw


@pytest.mark.parametrize("cell", ["Friday", "tomorrow", "6 Jan", "31/02/2031", "2031", "soon"])
def test_date_that_is_none_or_would_move_is_refused(cell):
    with pytest.raises(AccessdError, match=cell):
        read_date(cell, "dmy", UTC, 0)


@given(st.dates(date(1970, 1, 1), date(2069, 12, 31)), st.data())
def test_any_day_in_any_spelling_is_that_day(day, data):
    forms = {
        "dmy": ("%d/%m/%Y", "%d.%m.%y", "%d %B %Y", "%Y%m%d"),
        "mdy": ("%m-%d-%Y", "%b %d, %Y"),
    }
    order = data.draw(st.sampled_from(sorted(forms)))
    assert (
        read_date(day.strftime(data.draw(st.sampled_from(forms[order]))), order, UTC, 0).date()
        == day
    )


@given(st.lists(st.lists(st.text(max_size=12), max_size=9), max_size=4), st.binary(max_size=9))
def test_any_cells_give_entries_or_a_message(tmp_path_factory, rows, junk):
    try:
        found = entries(tmp_path_factory.getbasetemp(), as_text([ROWS[0], *rows]).encode() + junk)
    except AccessdError as error:
        assert "staff" in str(error)
    else:
        assert all(each.id or each.flaw or each.skipped for each in found)


@pytest.mark.parametrize(
    ("answer", "cells"),
    [
        (
            Answer.YES,
            [
                "Yes",
                "Y",
                "TRUE",
                "x",
                "ja",
                "✓",
                "signed 4 Jan",
                "2027-01-04",
                "Form no. 12",
                "No. 123 signed",
                "Yes (paper form, v2.0)",
                "4 January 2027",
                "1",
            ],
        ),
        (
            Answer.NO,
            [
                "No",
                "n",
                "FALSE",
                "0",
                "Nein",
                "declined 2027-01-04",
                "no consent",
                "opt-out",
                "consent withheld",
            ],
        ),
        (
            Answer.NOT_YET,
            [
                "",
                "pending",
                "not signed",
                "form sent",
                "yes?",
                "hasn't signed",
                "n/a",
                "N.A.",
                "form emailed",
            ],
        ),
    ],
)
def test_only_a_plain_yes_is_consent(answer, cells):
    assert [answer_in(cell) for cell in cells] == [answer] * len(cells)


@pytest.mark.parametrize(
    "cell",
    [
        "on leave",
        "signed, then withdrew",
        "yes/no",
        "2",
        "form rejected",
        "withdrawal form signed",
        "consent cancelled",
        "00/00/0000",
        "1900-01-00",
        "no change",
        "yes (PIN only)",
    ],
)
def test_consent_that_says_something_else_is_refused(cell):
    with pytest.raises(AccessdError, match="Write yes or no"):
        answer_in(cell)


def test_option_gives_consent_only_where_the_sheet_does_not_ask(folder):
    with pytest.raises(AccessdError, match="a photo is not consent"):
        entries(folder, "id,photo\na,a.jpg\n")
    assert entries(folder, "id,photo\na,a.jpg\n", consent="form")[0].consent == Consent("form")
    asked = entries(folder, "id,photo,consent\na,a.jpg,\nb,b.jpg,yes\n", consent="form")
    assert [each.consent for each in asked] == [None, Consent("yes; form")]


@pytest.mark.parametrize(
    "cells",
    ["2099-01-04,", "signed 4 January 2099,", "05/06/2099,", "yes,2099-01-04 09:30", "x,1/31/68"],
)
def test_consent_dated_in_the_future_refuses_the_row(folder, cells):
    (entry,) = entries(folder, f"id,consent,consent date\na,{cells}\n")
    assert "is after today" in entry.flaw and entry.consent is None


def test_consent_of_today_and_a_no_of_any_date_count(folder):
    sheet = f"id,consent\na,{datetime.now(UTC):%Y-%m-%d} 23:59\nb,declined 2099-01-04\n"
    found = [(each.answer, each.flaw) for each in entries(folder, sheet)]
    assert found == [(Answer.YES, None), (Answer.NO, None)]


@pytest.mark.parametrize(("order", "is_ahead"), [("dmy", False), ("mdy", True), (None, False)])
def test_date_that_reads_two_ways_is_ahead_only_if_it_must_be(order, is_ahead):
    assert is_after(date(2027, 2, 1), "06/01/2027", order) == is_ahead


def test_names_in_two_columns_and_photos_in_several(folder):
    sheet = (
        "id,Surname,First name,Photo 1,Photo 2\na,Berg,Anna,zoe;jose.jpg,\na,Berg,Anna,,gone.jpg\n"
    )
    first, second = entries(folder, sheet, consent="form", photos=folder / "photos")
    assert first.changes == {"name": "Anna Berg"} and second.skipped
    assert [photo.name for photo in first.photos] == ["zoe.jpg", "jose.jpg", "gone.jpg"]
    (zoe,) = entries(folder, "id,consent\nZOE,yes\n", photos=folder / "photos")
    assert zoe.photos == [folder / "photos/zoe.jpg"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,Berg, Anna,111", "more cells than headings"),
        ('a,"Anna,111\nb,Bo,222', "quotation mark"),
        ("a,Anna,1.23457E+11", "Format the column as text"),
        ("a,Anna,lost", "not a card's number"),
        (",Anna,111", "ID is empty"),
        ("a,Anna,111\nA,Bo,222", "rows 2, 3 have this ID"),
        ("a,Anna,111\nb,Bo,0111", "a and b have the same card"),
    ],
)
def test_row_that_cannot_be_trusted_is_refused_with_its_cause(folder, rows, cause):
    assert all(cause in each.flaw for each in entries(folder, f"id,name,card\n{rows}\n"))


def bomb():
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(51_000_000))
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: "", "needs a row of headings"),
        (lambda: "name;photo\nAnna;a.jpg\n", "It has: name, photo"),
        (lambda: "id,name\n", "nobody under"),
        (lambda: "id,card,card\n1,111,222\n", "could each be the column card"),
        (lambda: "id,name\n" + "1,a\n" * (table.MAX_ROWS + 1), "over 30,000 rows"),
        (lambda: as_workbook(ROWS, ROWS), "--sheet"),
        (lambda: as_workbook(ROWS)[:2000], "damaged"),
        (lambda: b"\xd0\xcf\x11\xe0", "old Excel"),
        (lambda: "id,photo,Consent for HR,Consent date\na,a.jpg,no,2027-01-02", "Consent for HR"),
        (lambda: "id,photo,consent,Withdrawn on\na,a.jpg,yes,2027-01-02", "Withdrawn on"),
        (bomb, "unpacks to over"),
    ],
)
def test_file_that_cannot_be_used_is_refused_with_its_cause(folder, content, cause):
    with pytest.raises(AccessdError, match=cause):
        entries(folder, content())


def test_worksheet_can_be_named(folder):
    assert len(entries(folder, as_workbook(ROWS, ROWS[:2]), sheet="S1")) == 1


def test_merged_cell_counts_for_each_of_its_rows(folder):
    rows = [["id", "groups"], ["a", "lab"], ["b"], ["c"]]
    found = entries(folder, as_workbook(rows, change=lambda sheet: sheet.merge_cells("B2:B3")))
    assert [each.changes.get("groups") for each in found] == [["lab"], ["lab"], None]


def test_formula_with_no_value_refuses_its_row_and_no_other(folder):
    rows = [["id", "until"], ["a", "=TODAY()"], ["b", "2031-01-31"], ["Headcount", "=COUNT(A:A)"]]
    a, b, total = entries(folder, as_workbook(rows))
    assert "formula for valid_until" in a.flaw and not b.flaw and total.skipped


def test_those_under_a_heading_for_leavers_have_left(folder):
    found = entries(folder, "id,name\n1,A\nLeavers\n2,B\nNewcomers\n3,C\n")
    assert {e.id: e.has_left for e in found if not e.skipped} == {"1": False, "2": True, "3": False}


def test_any_heading_can_be_named(folder):
    sheet = "Номер,ФИО,id\n7,Иван,x\n"
    (entry,) = entries(folder, sheet, columns={"id": "номер", "name": "ФИО"})
    assert (entry.id, entry.changes) == ("7", {"name": "Иван"})
    with pytest.raises(AccessdError, match="Correct --column"):
        entries(folder, sheet, columns={"id": "Номер", "name": "ФИО", "card": "Карта"})
