"""What a broker, or anyone on it, can do to a site."""

import base64
import json
import signal
import time

from accessd.core.freshness import Stamp
from accessd.messaging.control import EXPIRES_S
from accessd.store import site as stored
from accessd.sync.envelopes import Envelope, Signer, decrypt, new_key
from accessd.sync.messages import Command
from tests.office import Outsider, people_of, shows
from tests.support import eventually

COMMAND, PEOPLE = "accessd/front/command", "accessd/hub/people"


def refusals(site, kind):
    return {(e["topic"].rpartition("/")[2], e["reason"]) for e in site.events(f"{kind}.refused")}


def keys_of(door):
    with door.desk() as desk:
        return stored.membership(desk.db)


def test_forged_replayed_expired_retained_and_misaddressed_messages_only_get_logged(office):
    outsider, hub = Outsider(office.broker), office.hub
    front, back = office.open("front", "back")
    pin = hub.json("people", "add", "anna", "--pin")[0]["new_pin"]

    def is_broadcast():
        hub.cli("people", "set", "anna", "--name", str(time.monotonic()))
        return outsider.on(PEOPLE)

    eventually(is_broadcast)
    hub.cli("door", "unlock", "--door", "front,back")
    hub.cli("people", "revoke", "anna")
    office.settle()
    unlock, old_record = outsider.on(COMMAND)[0], outsider.on(PEOPLE)[0]
    envelope, order = (
        Envelope.model_validate_json(unlock),
        Command(command="unlock", for_s=1, by="x"),
    )
    # A stolen door has its own keys, and no others.
    thief, later = Signer(keys_of(back).signing_key), Stamp(envelope.stamp.run, 10**18)
    outsider.send(COMMAND, "UNLOCK")
    outsider.send(COMMAND, thief.sealed(COMMAND, later, envelope.echo, order, new_key()).payload)
    outsider.send(COMMAND, unlock)
    outsider.send(COMMAND, unlock, retain=True)
    outsider.send(COMMAND, outsider.on("accessd/back/command")[0])
    outsider.send(PEOPLE, old_record)
    outsider.send(PEOPLE, old_record, retain=True)
    outsider.send(PEOPLE, json.dumps(json.loads(old_record) | {"stamp": later}))
    outsider.send("accessd/front/sync", outsider.on("accessd/back/sync")[-1])
    outsider.send("accessd/front/report", outsider.on("accessd/front/report")[-1])
    outsider.send("accessd/front/report", outsider.on("accessd/back/report")[-1])
    outsider.send("accessd/side/report", outsider.on("accessd/back/report")[-1])
    outsider.send("accessd/front/join", outsider.on("accessd/front/join")[0])
    # One that the hub did sign, and that the broker then held back.
    with hub.desk() as desk:
        signer, nonce = Signer(desk.db.secret.digest("signing key")), envelope.echo
    time.sleep(max(nonce.number / 1e6 + EXPIRES_S + 0.1 - time.monotonic(), 0))
    held = Stamp(envelope.stamp.run, envelope.stamp.number + 1)
    outsider.send(
        COMMAND, signer.sealed(COMMAND, held, nonce, order, keys_of(front).link_key).payload
    )

    reasons = ("forged", "replayed", "retained", "misaddressed", "expired")
    eventually(lambda: refusals(front, "command") == {("command", each) for each in reasons})
    assert refusals(front, "message") == {
        *(("people", each) for each in reasons[:3]),
        ("sync", "misaddressed"),
    }
    at_the_hub = {("report", "replayed"), ("report", "forged"), ("report", "unknown_door")}
    eventually(lambda: refusals(hub, "message") >= {*at_the_hub, ("join", "forged")})
    assert len(front.events("door.unlocked")) == 1 and shows(front, "pin", pin)[1] == "revoked"

    # A restart forgets what was heard, and must not make any of it new.
    office.stop(front, signal.SIGKILL)
    office.start(front).wait_for("system.interrupted")
    office.settle()
    for topic, payload, _ in list(outsider.heard):
        if topic in (COMMAND, PEOPLE, "accessd/front/sync"):
            outsider.send(topic, payload)
    for _ in range(3000):
        outsider.client.publish(COMMAND, unlock)
    outsider.send(COMMAND, unlock)
    eventually(lambda: sum(event["count"] for event in front.events("command.refused")) > 500)
    assert eventually(lambda: hub.cli("door", "lockdown", status=None).exit_code == 0)
    assert len(front.events("door.unlocked")) == 1 and len(front.events("command.refused")) < 40
    assert people_of(front) == people_of(hub)


def test_removed_door_learns_nothing_new_and_files_nothing(office):
    outsider, hub = Outsider(office.broker), office.hub
    front, stolen = office.open("front", "stolen")
    link_key = keys_of(stolen).link_key

    def site_keys():
        contents = (json.loads(each)["content"] for each in outsider.on("accessd/stolen/sync"))
        answers = (
            json.loads(opened)["content"] for c in contents if (opened := decrypt(link_key, c))
        )
        return {base64.urlsafe_b64decode(a["site_key"]) for a in answers if a.get("site_key")}

    def new_broadcast():
        count = len(outsider.on(PEOPLE))

        def is_sent():
            hub.cli("people", "set", "anna", "--name", str(time.monotonic()))
            return outsider.on(PEOPLE)[count:]

        content = json.loads(eventually(is_sent)[-1])["content"]
        office.settle()
        return content

    hub.cli("people", "add", "anna")
    before = new_broadcast()
    assert any(decrypt(key, before) for key in site_keys())
    known = people_of(stolen)
    hub.cli("doors", "remove", "stolen")
    hub.cli("people", "add", "ben", "--pin")
    after = new_broadcast()
    assert not any(decrypt(key, after) for key in site_keys())
    stolen.cli("simulate", "card", "1234")
    eventually(lambda: ("report", "unknown_door") in refusals(hub, "message"))
    assert people_of(stolen) == known and people_of(front) == people_of(hub)
    assert not hub.events("access.denied") and list(office.listed()) == ["front"]
