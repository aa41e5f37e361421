"""The hub's pages and a door's copy, with no broker between them."""

import contextlib
import tempfile
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from accessd.admin import credentials, erasure, groups, rights
from accessd.admin.desk import Desk
from accessd.core.errors import AccessdError
from accessd.core.hours import parse_hours
from accessd.core.people import Status
from accessd.core.rights import CARD
from accessd.hub import changes
from accessd.store import faces, people, site, uids
from accessd.store.database import Database
from accessd.store.site import Position
from accessd.sync import replica
from accessd.sync.messages import Changes
from tests.office import people_in
from tests.support import Site

IDS = st.sampled_from(["anna", "ANNA", "ben", "cai"])
VERBS = "add add face face withdraw revoke reinstate erase card card void join leave"
ACTS = st.tuples(st.sampled_from(VERBS.split()), IDS)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("replica")).settings


@contextlib.contextmanager
def desks(config):
    with ExitStack() as stack:
        made = []
        for _ in range(2):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            db = stack.enter_context(Database(folder))
            db.run("PRAGMA synchronous = OFF")
            made.append(Desk(config.model_copy(update={"state_dir": folder}), db, "test"))
        yield made


def act(hub, what, who, number=0):
    match what:
        case "add":
            erasure.unbar(hub, who)
            rights.add(hub, who, {})
        case "face":
            with hub.db.transaction():
                consent = faces.ConsentRecord("2027-01-04", "form", None, "test")
                key = faces.add_consent(hub.db, person := hub.person(who), consent)
                face = faces.add(hub.db, person, key, str(number), b"crop")
                faces.set_template(hub.db, face, "sface", bytes([number]) * 8)
                people.update(hub.db, person)
        case "withdraw":
            erasure.withdraw(hub, hub.person(who))
        case "revoke" | "reinstate":
            rights.set_status(hub, who, Status.REVOKED if what == "revoke" else Status.ACTIVE)
        case "erase":
            erasure.erase(hub, who)
        case "card":  # there is only one, which changes hands
            credentials.issue_card(hub, hub.person(who), "4711")
        case "void":
            credentials.remove(hub, hub.person(who), CARD)
        case "join":
            groups.save(hub, "lab", None, parse_hours(f"daily {number % 20:02}:00-23:00"))
            rights.change(hub, who, {"groups": ["lab"]})
        case "leave":
            rights.change(hub, who, {"groups": []})
            groups.remove(hub, "lab")


def page(hub, after):
    return Changes.model_validate_json(changes.since(hub.db, after).model_dump_json())


def catch_up(hub, door):
    pages = []
    while (position := site.progress(door.db).position).lacks(site.head(hub.db)):
        pages.append(page(hub, position))
        replica.apply(door, pages[-1])
        assert len(pages) < 100
    return pages


@settings(max_examples=60)
@given(st.lists(ACTS, min_size=8, max_size=30), st.lists(st.integers(0, 59), max_size=40))
def test_door_ends_with_the_hubs_people_whatever_the_broker_drops_repeats_or_reorders(
    config, acts, deliveries
):
    with desks(config) as (hub, door), patch.object(changes, "PAGE_PEOPLE", 2):
        told, sent = Position(), []
        for number, (what, who) in enumerate([("add", "anna"), ("add", "ben"), *acts]):
            with contextlib.suppress(AccessdError):
                act(hub, what, who, number)
            sent += [broadcast := page(hub, told), page(hub, Position())]
            told = broadcast.head
        for place in deliveries:
            replica.apply(door, sent[place % len(sent)])
            # What the door confirms is what the dashboard shows as safe.
            confirmed = site.progress(door.db).position.losses
            for change in uids.changed(hub.db, 0, 99, losses=True):
                if change.loss <= confirmed:
                    assert uids.find(door.db, change.uid).version >= change.loss
        catch_up(hub, door)
        assert people_in(door.db) == people_in(hub.db)
        for old in sent:
            replica.apply(door, old)
        assert people_in(door.db) == people_in(hub.db)


def test_door_that_was_away_gets_revocations_erasures_and_lost_cards_before_newcomers(config):
    with desks(config) as (hub, door):
        for who in ("anna", "ben", "cai", "dev"):
            act(hub, "add", who)
            act(hub, "face", who)
        act(hub, "card", "cai")
        catch_up(hub, door)
        for number in range(3 * changes.PAGE_PEOPLE):
            act(hub, "add", f"new {number}")
        for what, who in (
            ("revoke", "anna"),
            ("erase", "ben"),
            ("void", "cai"),
            ("withdraw", "dev"),
        ):
            act(hub, what, who)
        position = site.progress(door.db).position
        assert site.losses_after(hub.db, position) == 4
        replica.apply(door, first := page(hub, position))
        assert [record.id for record in first.records[:4]] == ["anna", "", "cai", "dev"]
        position = site.progress(door.db).position
        assert site.losses_after(hub.db, position) == 0 and position.lacks(site.head(hub.db))


def test_one_change_sends_one_record_and_no_crop(config):
    with desks(config) as (hub, door):
        for number in range(250):
            act(hub, "add", f"p{number}")
        assert len(catch_up(hub, door)) == 3
        act(hub, "face", "p7")
        (only,) = catch_up(hub, door)
        assert [record.id for record in only.records] == ["p7"]
        assert [face.crop for face in faces.of_person(door.db, door.person("p7").key)] == [b""]


def test_people_from_before_the_pairing_go_only_once_the_hub_has_named_all_of_its_own(config):
    with desks(config) as (hub, door), patch.object(changes, "PAGE_PEOPLE", 1):
        for desk, who in ((hub, "anna"), (hub, "ben"), (door, "BEN"), (door, "stray")):
            act(desk, "add", who)
        key = door.person("ben").key
        replica.apply(door, page(hub, Position()))
        assert set(people_in(door.db)[0]) == {"anna", "BEN", "stray"}
        catch_up(hub, door)
        assert set(people_in(door.db)[0]) == {"anna", "ben"} and door.person("ben").key == key


def test_door_that_is_killed_before_its_strays_are_gone_is_not_in_step(config):
    with desks(config) as (hub, door):
        act(hub, "add", "anna")
        act(door, "add", "stray")
        with patch.object(replica.erasure, "remove", side_effect=OSError), pytest.raises(OSError):
            catch_up(hub, door)
        assert site.progress(door.db).position.lacks(site.head(hub.db))
        catch_up(hub, door)
        assert set(people_in(door.db)[0]) == {"anna"}


def test_door_that_takes_back_someone_erased_can_still_begin_a_site(config):
    with desks(config) as (hub, door):
        act(hub, "add", "anna")
        catch_up(hub, door)
        with door.db.transaction():
            replica.erasure.remove(door, door.person("anna"))
            replica.start_over(door.db, site.progress(door.db))
        catch_up(hub, door)
        assert sorted(record.id for record in page(door, Position()).records) == ["", "anna"]


def test_newcomer_with_dates_is_no_revocation(config):
    with desks(config) as (hub, _):
        rights.add(hub, "carl", {"valid_until": datetime(2099, 1, 1), "groups": []})  # noqa: DTZ001
        assert site.losses_after(hub.db, Position()) == 0
