import json
from datetime import UTC, datetime, timedelta

import jinja2

from accessd.core.events import Event, EventType
from accessd.messaging.home_assistant import COMMANDS_AT_ONCE
from accessd.store import log
from tests.office import Outsider
from tests.support import eventually

CONFIG, SET = "homeassistant/device/accessd_front/config", "accessd/front/set"


def shown(outsider):
    """Each entity's state, from the discovery message's own topics and templates."""
    states = {}
    for name, part in json.loads(outsider.on(CONFIG)[-1])["components"].items():
        if "value_template" in part:
            value = json.loads(outsider.on(part["state_topic"])[-1])
            states[name] = jinja2.Template(part["value_template"]).render(value_json=value)
    return {name: state for name, state in states.items() if state != "OFF"}


def reasons(door):
    return {event["reason"] for event in door.events("command.refused")}


def test_door_on_its_own_is_discovered_fires_only_fresh_events_and_takes_no_command(office):
    outsider, door = Outsider(office.broker), office.door("front")
    with door.desk() as desk, desk.db.transaction():
        long_ago = datetime.now(UTC) - timedelta(hours=4)
        log.append(desk.db, Event(long_ago, "front", EventType.ACCESS_GRANTED))
    office.start(door)
    eventually(lambda: outsider.on(CONFIG) and outsider.on("accessd/front/state"))
    assert shown(outsider) == {"lock": "LOCKED"}
    with door.desk() as desk, desk.db.transaction():
        desk.record(EventType.ACCESS_GRANTED, None, {"watch_only": True})
    door.cli("simulate", "card", "1234")
    (fired,) = map(json.loads, eventually(lambda: outsider.on("accessd/front/access")))
    assert (fired["event_type"], fired["reason"]) == ("denied", "unknown_card")
    assert json.loads(outsider.on("accessd/front/event")[0])["late"]
    door.cli("simulate", "open")
    eventually(lambda: shown(outsider) == {"lock": "LOCKED", "contact": "ON", "forced": "ON"})

    states = len(outsider.on("accessd/front/state"))
    outsider.send("homeassistant/status", "online")
    eventually(lambda: outsider.on(CONFIG)[1:] and outsider.on("accessd/front/state")[states:])
    outsider.send(SET, "UNLOCK")
    outsider.send("accessd/front/command", "UNLOCK")
    eventually(lambda: reasons(door) == {"turned_off", "forged"})
    assert not door.events("door.unlocked")


def test_once_allowed_it_unlocks_but_never_by_a_retained_message_or_in_a_lockdown(office):
    outsider, door = Outsider(office.broker), office.door("front")
    door.set(mqtt={"home_assistant_unlock": True}, door={"unlock_s": 60})
    outsider.send(SET, "UNLOCK", retain=True)
    office.start(door).wait_for("command.refused")
    assert "Home Assistant may unlock" in " ".join(door.status()["warnings"])
    assert reasons(door) == {"retained"} and not door.events("door.unlocked")
    outsider.send(SET, "UNLOCK")
    assert door.wait_for("door.unlocked")["by"] == "Home Assistant"
    eventually(lambda: shown(outsider) == {"lock": "UNLOCKED"})
    outsider.send(SET, "LOCK")
    door.wait_for("door.locked")
    door.cli("door", "lockdown")
    for payload in ["LOCK", "release", *["UNLOCK"] * 200]:
        outsider.send(SET, payload)
    eventually(lambda: reasons(door) == {"retained", "lockdown", "unreadable", "too_often"})
    assert shown(outsider) == {"lock": "LOCKED", "lockdown": "ON"}
    assert len(door.events("door.unlocked")) == 1
    assert len(door.events("command.refused")) < 3 * COMMANDS_AT_ONCE
