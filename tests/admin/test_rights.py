import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from accessd.admin import credentials
from accessd.admin.credentials import issue_pin
from accessd.admin.desk import Desk
from accessd.admin.times import read_time
from accessd.core.clock import Moment
from accessd.core.errors import AccessdError
from accessd.store import people, rights, state

SATURDAY = datetime(2027, 1, 2, 12, tzinfo=UTC)
BERLIN = ZoneInfo("Europe/Berlin")


def check(site, person, at=None):
    return site.json("check", person, *(["--at", at] if at else []))[0]


@pytest.mark.parametrize(
    ("text", "until"),
    [
        ("2027-01-06", "2027-01-07 00:00"),
        (" 2027/1/6 17:00", "2027-01-06 17:00"),
        ("2027-01-06T00:00", "2027-01-06 00:00"),
        ("2027-07-06T15:00:00Z", "2027-07-06 17:00"),
        ("6 Jan", "2027-01-07 00:00"),
        ("Wed 6 January 2027, 5pm", "2027-01-06 17:00"),
        ("13.01.2027", "2027-01-14 00:00"),
        ("01/13/2027", "2027-01-14 00:00"),
        ("Friday", "2027-01-09 00:00"),
        ("fri 18:30", "2027-01-08 18:30"),
        ("Fri 15.30", "2027-01-08 15:30"),
        ("Fri 5.30pm", "2027-01-08 17:30"),
        ("Jan 6th at noon", "2027-01-06 12:00"),
        ("2027-03-28 02:30", "2027-03-28 03:30"),
        ("18:30", "2027-01-02 18:30"),
        ("Tomorrow", "2027-01-04 00:00"),
        ("today 9am", "2027-01-02 09:00"),
    ],
)
def test_last_day_is_read_as_people_write_it_and_includes_that_day(text, until):
    assert f"{read_time(text, SATURDAY, BERLIN, 24):%Y-%m-%d %H:%M}" == until


@pytest.mark.parametrize(
    "text",
    [
        "06/01/2027",
        "6.1.27",
        "17",
        "Jan 2027",
        "March",
        "2027",
        "Mon 6 Jan 2027",
        "10:00 EST",
        "",
        "2027-02-30",
        "9999-12-31",
        "2027-13-01",
        *("1 Jan", "6 Jan 09", "20-22 Jan", "13.01", "Fri 5:30", "2h", "Fri 09:00-17:00"),
        *("2027-01-06 09:00-17:00", "2027-01-06 17:00 GMT+2", "2027-01-06T17:00+99:00"),
    ],
)
def test_unclear_time_is_refused(text):
    with pytest.raises(AccessdError):
        read_time(text, SATURDAY, BERLIN)


def test_date_with_no_year_is_the_coming_one_and_a_last_weekday_follows_the_first(site):
    assert read_time("6 Jan", SATURDAY.replace(month=12), BERLIN).year == 2028
    (dee,) = site.json("people", "add", "dee", "--from", "Mon 6 Jan 2031", "--until", "Sun")
    assert dee["valid_until"] == "2031-01-13T00:00:00"


@given(
    st.lists(st.sampled_from([*"0139:-/.+ TZ", "2027", "jan", "fri", "pm", "today"]), max_size=12)
)
def test_any_text_gives_a_time_or_a_message(pieces):
    try:
        assert read_time("".join(pieces), SATURDAY, BERLIN, 24).tzinfo is BERLIN
    except AccessdError as error:
        assert str(error)


def test_contractor_is_admitted_for_their_days_and_hours_and_check_says_why(site):
    site.set(calendar={"time_zone": "Europe/Berlin", "holidays": "DE-BY"})
    site.cli("groups", "set", "Works", "--hours", "Mon-Fri 7-16", "--doors", "front")
    terms = ("--groups", "works", "--from", "2027-01-05", "--until", "2027-01-07", "--pin")
    site.cli("people", "add", "carl", *terms)
    expected = {
        "2027-01-04 12:00": "not_yet_valid",
        "2027-01-05 07:00": None,
        "2027-01-05T15:30Z": "outside_hours",
        "2027-01-06 12:00": "holiday",
        "2027-01-07 15:59": None,
        "2027-01-08 12:00": "expired",
    }
    assert {at: check(site, "carl", at)["reason"] for at in expected} == expected
    assert check(site, "carl")["reason"] == "clock_untrusted"
    words = site.cli("check", "carl", "--at", "2027-01-06 12:00").stdout
    assert "may not enter" in words and "Mon-Fri 07:00-16:00" in words and "Wednesday is" in words


def test_check_knows_which_credentials_the_mode_and_the_wiring_need(site, pi):
    site.set(door={"mode": "face_and_pin"})
    site.enrol("s5")
    site.cli("people", "add", "dee")
    assert [check(site, each)["reason"] for each in ("s5", "dee")] == [
        "pin_required",
        "no_credential",
    ]
    site.pin("s5"), site.pin("dee"), site.cli("people", "card", "s5", "4711")
    assert check(site, "dee")["reason"] == "card_required"
    site.cli("people", "card", "dee", "4712")
    assert check(site, "s5")["ways"] == ["face+card", "face+pin"]
    assert check(site, "dee")["ways"] == ["card+pin"]
    site.set(hardware=pi.hardware() | {"usb_keypad": "keypad"})
    assert (check(site, "s5")["ways"], check(site, "dee")["granted"]) == (["face+pin"], False)


def test_leaving_the_last_group_shuts_someone_out_and_a_group_in_use_stays(site):
    site.cli("groups", "set", "night", "--hours", "always")
    site.cli("people", "add", "dee", "--groups", "night", "--pin")
    assert "has members" in site.cli("groups", "remove", "night", status=1).stderr
    site.cli("groups", "remove", "default", status=1)
    site.cli("people", "set", "dee", "--groups", "none")
    site.cli("groups", "remove", "NIGHT")
    assert check(site, "dee")["reason"] == "wrong_door"


def test_change_keeps_what_it_does_not_name_and_is_logged_once_with_its_author(site):
    site.cli("groups", "set", "night", "--hours", "daily 22-6", "--doors", "back,side")
    assert site.json("groups", "set", "Night", "--hours", "never")[0]["doors"] == ["back", "side"]
    assert site.json("groups", "set", "night", "--doors", "all")[0]["hours"] == "never"
    site.cli("people", "add", "dee", "--until", "2031-01-01", "--name", "Dee", "--pin")
    for _ in range(2):
        (dee,) = site.json("people", "set", "dee", "--long-unlock")
    assert (dee["name"], dee["valid_until"], dee["credentials"]) == (
        "Dee",
        "2031-01-02T00:00:00",
        ["pin"],
    )
    (change,) = site.events("person.changed")
    assert change["by"] and change["long_unlock"] and change["untrusted_clock"]


@pytest.mark.parametrize(
    "terms",
    [("--groups", "nightt"), ("--from", "2027-02-01", "--until", "2027-01-01"), ("--name", " ")],
)
def test_refused_terms_add_nobody(site, terms):
    site.cli("people", "add", "dee", *terms, status=1)
    assert site.json("people", "list") == []


def test_suspension_is_undone_but_does_not_soften_a_revocation(site):
    site.cli("people", "add", "dee", "--pin")
    site.cli("people", "suspend", "dee")
    assert check(site, "dee")["reason"] == "suspended"
    site.cli("people", "revoke", "dee")
    site.cli("people", "suspend", "dee", status=1), site.cli("people", "pin", "dee", status=1)
    site.cli("people", "reinstate", "dee")
    assert check(site, "dee")["granted"]


def test_pins_and_cards_are_nowhere_in_the_state_or_any_later_output(site):
    site.cli("people", "add", "dee")
    secrets = [site.pin("dee"), site.pin("dee", "--duress"), "98765432101"]
    site.cli("people", "card", "dee", secrets[-1])
    shown = json.dumps([site.events(), site.json("people", "list"), check(site, "dee")]).encode()
    stored = b"".join(file.read_bytes() for file in site.state.glob("accessd.db*"))
    assert [len(pin) for pin in secrets[:2]] == [8, 8]
    assert not any(secret.encode() in shown + stored for secret in secrets)


def test_pin_that_is_taken_is_drawn_again(site, monkeypatch):
    draws = iter([42, 42, 42, 43])
    monkeypatch.setattr(credentials.secrets, "randbelow", lambda _: next(draws))
    site.cli("people", "add", "dee"), site.cli("people", "add", "eve")
    assert (site.pin("dee"), site.pin("eve")) == ("00000042", "00000043")


def test_duress_pin_neither_precedes_nor_outlives_the_usual_one(site):
    site.cli("people", "add", "dee")
    site.cli("people", "pin", "dee", "--duress", status=1)
    site.pin("dee"), site.pin("dee", "--duress"), site.cli("people", "pin", "dee", "--remove")
    assert site.json("people", "list")[0]["credentials"] == []


def test_check_does_not_promise_that_a_watched_face_opens(site):
    site.set(door={"watch_only": True})
    site.enrol("s5")
    assert check(site, "s5")["reason"] == "watch_only"
    site.pin("s5")
    assert check(site, "s5")["ways"] == ["pin"]


def test_card_has_one_owner_however_its_number_is_written(site):
    site.cli("people", "add", "dee"), site.cli("people", "add", "eve")
    site.cli("people", "card", "dee", "00ab 12cd")
    assert "dee's" in site.cli("people", "card", "eve", "AB:12:CD", status=1).stderr
    site.cli("people", "card", "dee", "--remove")
    site.cli("people", "card", "eve", "AB:12:CD")


def test_lost_key_is_not_replaced_while_pins_depend_on_it(site):
    site.cli("people", "add", "dee", "--pin")
    (site.state / "secret.key").unlink()
    assert "accessd restore" in site.cli("people", "pin", "dee", status=1).stderr
    assert not (site.state / "secret.key").exists()


def test_pins_grow_longer_with_their_number_unless_a_length_is_set(site):
    with site.desk() as desk, desk.db.transaction():
        pins = [issue_pin(desk, people.add(desk.db, str(n), "")) for n in range(101)]
    assert [len(pin) for pin in pins] == [8] * 100 + [9]
    site.set(door={"pin_digits": 8})
    assert len(site.pin("7")) == 8


def test_validity_that_ends_in_the_repeated_hour_stays_over(site, monkeypatch):
    site.set(calendar={"time_zone": "Europe/Berlin"})
    site.cli("people", "add", "bo", "--until", "2027-10-31 02:30")
    second_time = datetime(2027, 10, 31, 2, 10, tzinfo=BERLIN, fold=1).astimezone(UTC)
    monkeypatch.setattr(Desk, "now", lambda _: Moment(0, second_time, trusted=True))
    assert check(site, "bo")["reason"] == "expired"
    with site.desk() as desk:
        assert desk.has_expired(rights.holder(desk.db, desk.person("bo")))


def test_first_day_that_a_trusted_clock_has_seen_needs_no_clock_afterwards(site):
    site.set(calendar={"trust": []})
    for who, since in (("hired", "2020-03-01"), ("starter", "2099-01-01")):
        site.cli("people", "add", who, "--from", since, "--pin")
    assert check(site, "hired")["reason"] == "clock_untrusted"
    with site.desk() as desk, desk.db.transaction():
        state.save(desk.db, state.Purged(SATURDAY))
    assert [check(site, who)["reason"] for who in ("hired", "starter")] == [None, "clock_untrusted"]
