"""Have the real Home Assistant discover a running door, follow it and unlock it.

    python3.13 -m venv ha && ha/bin/pip install homeassistant==2026.2.3 paho-mqtt==2.1.0
    python tools/check_home_assistant.py ha/bin/python

It needs the `dev` extra, Mosquitto and the models, and exits 1 if a check fails.
"""

import json
import subprocess
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import click
from check_site import an_office
from soak import conclude

from accessd.core.events import Event, EventType
from accessd.store import log
from tests.support import eventually

PEER = Path(__file__).with_name("home_assistant_peer.py")
ENTITIES = 11


@click.command(help=__doc__)
@click.argument("python")
def main(python: str) -> None:
    checks = {}
    with an_office() as office:
        door = office.door("front")
        command = [python, str(PEER), str(office.folder), str(office.broker.port)]
        peer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

        def ask(verb: str = "states") -> Any:
            assert peer.stdin and peer.stdout
            print(verb, file=peer.stdin, flush=True)
            return json.loads(peer.stdout.readline())

        def state(entity: str) -> Any:
            return ask()["states"].get(entity, [None])[0]

        def reaches(entity: str, wanted: str) -> None:
            checks[f"{entity} becomes {wanted}"] = eventually(
                lambda: state(entity) == wanted, entity
            )

        try:
            ask()
            office.start(door)
            reaches("lock.front", "locked")
            reaches("binary_sensor.front_other_alarm", "off")
            checks[f"it makes {ENTITIES} entities"] = len(ask()["states"]) == ENTITIES
            ask("unlock")
            refusal = door.wait_for("command.refused")
            checks["by default its unlock is refused"] = refusal["reason"] == "turned_off"
            office.stop(door)
            reaches("lock.front", "unavailable")
            with door.desk() as desk, desk.db.transaction():
                then = datetime.now(UTC) - timedelta(hours=4)
                log.append(desk.db, Event(then, "front", EventType.ACCESS_GRANTED))
            door.set(mqtt={"home_assistant_unlock": True}, door={"unlock_s": 60})
            office.start(door)
            reaches("binary_sensor.front_camera", "off")
            time.sleep(2)
            checks["a late event does not fire"] = state("event.front_access") == "unknown"
            door.cli("simulate", "card", "1234")
            fired = eventually(lambda: ask()["states"]["event.front_access"][1].get("event_type"))
            checks["a new one does"] = fired == "denied"
            ask("unlock")
            reaches("lock.front", "unlocked")
            door.cli("door", "lockdown")
            reaches("binary_sensor.front_lockdown", "on")
            ask("lock")
            ask("unlock")
            door.wait_for("command.refused", 2)
            status = door.status()
            checks["it cannot lift a lockdown"] = status["lockdown"] and status["lock"] == "locked"
            door.cli("simulate", "open")
            door.cli("simulate", "tamper", "on")
            for entity in ("door", "tamper"):
                reaches(f"binary_sensor.front_{entity}", "on")
            complaints = ask()["complaints"]
            checks[f"it logs no warning or error: {complaints}"] = not complaints
        finally:
            peer.kill()
    conclude(checks)


if __name__ == "__main__":
    main()
