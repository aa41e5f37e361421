import subprocess

import pytest

from accessd.admin import rights
from tests.support import ACCESSD, ORL, orl_album

HEADING = "id,name,photo,consent,groups,until,card"
ANNA = f"007,Anna Berg,{ORL['s5'][0]},yes,lab,2031-01-31,4711"
BO = f"bo,Bo Lind,{ORL['s6'][0]},no,,,"


@pytest.fixture
def sheet(site, tmp_path):
    site.cli("groups", "set", "lab", "--hours", "always")
    site.cli("clock", "--confirm")

    def run(*rows, options=(), status=0, heading=HEADING):
        (tmp_path / "staff.csv").write_text("\n".join((heading, *rows)))
        return site.json("people", "import", tmp_path / "staff.csv", *options, status=status)

    return run


def results(outcomes):
    return [each["result"] for each in outcomes]


def test_each_row_gets_a_result_and_running_again_changes_nothing(site, sheet, tmp_path):
    rows = (
        ANNA,
        BO,
        "cy,Cy,missing.jpg,yes,,,222",
        f"di,Di,{ORL['s10'][0]},,,,",
        f"ed,Ed,{ORL['s11'][0]},yes,vault,,",
        f"fay,Fay,{ORL['s5'][1]},yes,,,333",
    )
    outcomes = sheet(*rows, options=["--pins"], status=1)
    expected = ["enrolled", "no_consent", "needs_photo", "no_consent", "refused", "refused"]
    assert results(outcomes) == expected
    assert "No group is named vault" in outcomes[4]["message"]
    assert "enrolled already, as 007" in outcomes[5]["message"]
    people = site.people()
    credentials = {"007": ["face", "card"], "bo": ["pin"], "cy": ["card"], "di": ["pin"]}
    assert {each: person["credentials"] for each, person in people.items()} == credentials
    assert (people["007"]["groups"], people["007"]["valid_until"]) == (
        ["lab"],
        "2031-02-01T00:00:00",
    )
    assert site.json("identify", ORL["s5"][1])[0]["person"] == "007"
    events = site.events()
    again = site.cli("people", "import", tmp_path / "staff.csv", "--pins", status=1)
    assert "3 unchanged, 1 in need of a new photo, 2 refused" in again.stderr
    assert (site.people(), site.events()) == (people, events)
    assert sheet(rows[5], options=["--look-alike", "FAY"])[0]["result"] == "enrolled"


def test_dry_run_foretells_the_real_one_and_writes_nothing(site, sheet):
    rows, events = (ANNA, BO, f"twin,Twin,{ORL['s5'][1]},yes,,,"), site.events()
    foretold = sheet(*rows, options=["--dry-run", "--pins"], status=1)
    assert site.events() == events and b"Anna Berg" not in site.state_bytes()
    real = sheet(*rows, options=["--pins"], status=1)
    assert real[1]["new_pin"] and foretold == [each | {"new_pin": None} for each in real]


@pytest.mark.parametrize(
    "act",
    [
        ("revoke", "007"),
        ("suspend", "007"),
        ("erase", "007", "--yes"),
        ("withdraw", "007"),
        ("card", "007", "--remove"),
        ("card", "007", "999"),
        ("set", "007", "--until", "yesterday", "--groups", "none", "--name", "Anna Lind"),
    ],
    ids=lambda act: " ".join(act[:3]),
)
def test_stale_sheet_undoes_nothing_that_an_admin_has_done(site, sheet, act):
    sheet(ANNA)
    site.cli("people", *act)
    people, events = site.people(), site.events()
    assert sheet(ANNA, status=None)[0]["result"] in ("unchanged", "refused")
    assert (site.people(), site.events()) == (people, events)


def test_replaced_photo_does_not_come_back(site, sheet):
    sheet(ANNA)
    site.cli("enroll", "007", ORL["s5"][1], "--replace", "--consent", "form")
    assert results(sheet(ANNA)) == ["unchanged"] and site.people()["007"]["faces"] == 1


@pytest.mark.parametrize("act", [("revoke",), ("erase", "--yes")])
def test_leaver_does_not_come_back_with_their_zeros_dropped(site, sheet, act):
    sheet(ANNA)
    site.cli("people", *act, "007")
    assert results(sheet("7,Anna Berg,,no,,,", options=["--pins"], status=1)) == ["refused"]
    assert "7" not in site.people()


def test_admin_can_let_an_erased_id_back(site, sheet):
    sheet(ANNA)
    site.cli("people", "erase", "007", "--yes")
    assert "reinstate" in sheet(ANNA, status=1)[0]["message"]
    site.cli("people", "reinstate", "007")
    assert results(sheet(ANNA)) == ["enrolled"]


def test_changed_cells_apply_and_emptied_ones_do_not(site, sheet):
    sheet(ANNA)
    assert results(sheet(f"007,Anna Lind,{ORL['s5'][1]},yes,,,5555")) == ["updated"]
    anna = site.people()["007"]
    assert (anna["name"], anna["faces"], anna["groups"]) == ("Anna Lind", 2, ["lab"])
    assert anna["valid_until"] and sheet("007,,,,,none,")
    assert (site.people()["007"]["valid_until"], site.people()["007"]["faces"]) == (None, 2)


def test_no_erases_a_face_but_not_one_enrolled_after_it(site, sheet):
    sheet(ANNA)
    declines = ANNA.replace(",yes,", ",no,")
    assert results(sheet(declines)) == ["withdrawn"]
    assert site.people()["007"]["credentials"] == ["card"]
    site.cli("enroll", "007", ORL["s5"][1], "--consent", "changed her mind")
    assert results(sheet(declines)) == ["unchanged"] and site.people()["007"]["faces"] == 1


def test_those_who_have_left_are_not_added_and_are_named_if_they_can_enter(site, sheet):
    sheet(BO)
    rows, heading = ("al,Left 2026-12-01", "bo,inactive", "cy,Part-time", "di,Gone?"), "id,status"
    assert results(sheet(*rows, heading=heading, status=1)) == [
        "skipped",
        "refused",
        "added",
        "refused",
    ]
    assert list(site.people()) == ["bo", "cy"]


def test_leaver_who_can_enter_is_named_though_their_zeros_are_dropped(site, sheet):
    site.cli("people", "add", "007")
    (outcome,) = sheet("7,left", heading="id,status", status=1)
    assert "007 can still enter" in outcome["message"]


def test_leaver_whose_validity_is_over_is_skipped(site, sheet):
    site.cli("people", "add", "bo", "--until", "yesterday")
    assert results(sheet("bo,left", heading="id,status")) == ["skipped"]


def test_full_door_refuses_the_row_and_erasing_makes_room(site, sheet, monkeypatch):
    monkeypatch.setattr(rights, "MAX_PEOPLE", 1)
    assert "full" in sheet(BO, ANNA, status=1)[1]["message"]
    site.cli("people", "erase", "bo", "--yes")
    assert results(sheet(ANNA)) == ["enrolled"]


def test_killed_import_can_be_run_again(site, tmp_path):
    subjects = [subject for subject, photos in ORL.items() if photos]
    rows = [f"{each},{ORL[each][0]},yes,{n + 100}" for n, each in enumerate(subjects)]
    (tmp_path / "staff.csv").write_text("\n".join(("id,photo,consent,card", *rows)))
    command = [ACCESSD, "-c", site.config, "people", "import", tmp_path / "staff.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()
    assert 0 < len(site.people()) < len(rows)
    outcomes = site.json(*command[3:], status=None)
    assert {"unchanged", "enrolled"} <= set(results(outcomes))
    done = {each["id"] for each in outcomes if each["result"] in ("unchanged", "enrolled")}
    assert all(site.people()[each]["credentials"] == ["face", "card"] for each in done)
    assert len(site.events("person.enrolled")) == len(done)
    site.cli("audit", "verify")


def test_withdrawal_before_any_face_still_stands(site, sheet):
    sheet(ANNA.replace(str(ORL["s5"][0]), "missing.jpg"), status=1)
    site.cli("people", "withdraw", "007")
    assert "withdrawn" in sheet(ANNA)[0]["message"] and not site.people()["007"]["faces"]


def test_option_does_not_overrule_an_earlier_no(site, sheet, tmp_path):
    sheet("s6,Bo,,no,,,")
    site.cli("people", "import", orl_album(tmp_path / "all", ["s6"], 1), "--consent", "all signed")
    assert not site.people()["s6"]["faces"]


def test_no_in_a_refused_row_is_pointed_out(sheet):
    sheet(ANNA)
    assert "says no, but they have a face" in sheet("007,,,no,,soon,", status=1)[0]["message"]


def test_first_sheet_tightens_an_admins_terms_and_never_loosens_them(site, sheet):
    site.cli("people", "add", "bo", "--until", "2030-01-01", "--groups", "none")
    site.cli("people", "add", "cy", "--until", "2032-01-01")
    outcomes = sheet("bo,,,,lab,2031-01-31,", "cy,,,,lab,2031-01-31,")
    assert "stands: groups, valid until" in outcomes[0]["message"]
    terms = [(each["groups"], each["valid_until"][:4]) for each in site.people().values()]
    assert terms == [([], "2030"), (["lab"], "2031")]


def test_groups_in_another_order_and_a_lost_card_on_another_row_are_no_news(site, sheet):
    sheet('bo,,,,"lab,default",,4711')
    site.cli("people", "set", "bo", "--groups", "none")
    site.cli("people", "card", "bo", "--remove")
    sheet('bo,,,,"Default, LAB",,', "cy,,,,,,4711")
    assert (site.people()["bo"]["groups"], site.people()["cy"]["credentials"]) == ([], [])


def test_face_purged_as_unused_is_not_imported_again(site, sheet):
    sheet(ANNA)
    with site.desk() as desk:
        desk.db.run("UPDATE people SET active_on = '2020-01-01'")
    site.cli("purge")
    assert results(sheet(ANNA)) == ["unchanged"] and not site.people()["007"]["faces"]
