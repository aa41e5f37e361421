"""Try a hub and three doors, each the real daemon, on Mosquitto.

    python tools/check_site.py revoke --people 10000    # about a minute
    python tools/check_site.py kills                    # about five
    python tools/check_site.py flood                    # about two

It needs the `dev` extra, Mosquitto and the models, and exits 1 if a check fails.
"""

import contextlib
import os
import random
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import click
from measure_door import fill
from processes import memory_mb
from soak import conclude, logged

from accessd.admin import credentials, erasure, rights
from accessd.admin.enrolment import Enroller
from accessd.core.errors import AccessdError
from accessd.core.people import Status
from accessd.messaging import control
from accessd.store import log
from tests.office import Office, Outsider, people_of, shows
from tests.support import ACCESSD, FakePi, Mosquitto, eventually

DOORS = ("front", "back", "lab")
UNLOCK_S = 0.5


@contextlib.contextmanager
def an_office() -> Iterator[Any]:
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        stack.callback((broker := Mosquitto(Path(scratch)).start()).stop)
        yield stack.enter_context(contextlib.closing(Office(Path(scratch), broker)))


def fill_hub(hub: Any, count: int, faces_each: int = 1) -> None:
    with hub.desk() as desk:
        engine = Enroller(desk).engine
        assert engine
        fill(desk, engine.embedder, count, faces_each)


def spread(times_s: list[float]) -> str:
    return f"median {statistics.median(times_s) * 1000:.0f} ms, worst {max(times_s) * 1000:.0f} ms"


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--people", default=100, show_default=True)
@click.option("--count", default=30, show_default=True)
def revoke(people: int, count: int) -> None:
    """From before a revocation is written until each door in turn has denied their card."""
    times_s: dict[str, list[float]] = {"as the dashboard does it": [], "with the command": []}
    with an_office() as office:
        fill_hub(hub := office.hub, people, 3)
        for number in range(2 * count):
            hub.cli("people", "card", number, 1000 + number)
        doors = office.open(*DOORS)
        for door in doors:
            door.wait_for("camera.ended")

        def wait_until_denied(door: Any, card: int) -> None:
            eventually(lambda: shows(door, "card", card)[1] == "revoked")

        for number in range(2 * count):
            assert all(shows(door, "card", 1000 + number)[1] == "card" for door in doors)
            time.sleep(random.random() / 5)
            began_s, way = time.monotonic(), list(times_s)[number % 2]
            if way == "with the command":
                command = [ACCESSD, "-c", hub.config, "people", "revoke", str(number)]
                subprocess.run(command, check=True, capture_output=True)
            else:
                with hub.desk() as desk:
                    rights.set_status(desk, str(number), Status.REVOKED)
            for door in doors:
                wait_until_denied(door, 1000 + number)
            times_s[way].append(time.monotonic() - began_s)
        for site in (hub, doors[0]):
            print(f"{site.folder.name}: {memory_mb(office.daemons[site].process.pid)} MB")
    conclude({f"{way}: {spread(each)}": max(each) < 1 for way, each in times_s.items()})


@main.command()
@click.option("--events", default=10_000, show_default=True)
@click.option("--seed", default=0, show_default=True)
def kills(events: int, seed: int) -> None:
    """Cards at the doors and changes at the hub, while something is killed every few seconds."""
    chance, blows, done = random.Random(seed), Counter[str](), threading.Event()
    with an_office() as office, ThreadPoolExecutor(len(DOORS) + 1) as pool:
        broker, hub = office.broker, office.hub
        kept = ["allow_anonymous true", "persistence true", "autosave_interval 1"]
        kept.append(f"persistence_location {office.folder}/")
        broker.stop()
        broker.start(*kept)
        doors = office.open(*DOORS)
        swipes = [pool.submit(swipe, door, -(-events // len(doors))) for door in doors]
        changes = pool.submit(change_people, hub, random.Random(seed), done)
        while not all(each.done() for each in swipes):
            time.sleep(chance.uniform(0.5, 5))
            blow = chance.choice(["broker", "broker and its state", "hub", "door"])
            blows[blow] += 1
            if victim := {"hub": hub, "door": chance.choice(doors)}.get(blow):
                office.stop(victim, signal.SIGKILL)
                time.sleep(chance.uniform(0, 2))
                office.start(victim)
                continue
            broker.process.kill()
            broker.stop()
            if blow == "broker and its state":
                (office.folder / "mosquitto.db").unlink(missing_ok=True)
            time.sleep(chance.uniform(0, 2))
            broker.start(*kept)
        done.set()
        print(f"kills: {dict(blows)}; changes to people: {changes.result():,}")
        for door in doors:
            eventually(lambda door=door: door.cli("door", "status", status=None).exit_code == 0)
            eventually(lambda door=door: door.status()["camera"] == "ended")
        office.settle()
        filed, checks = list(logged(hub)), {}
        for door, swiped in zip(doors, swipes, strict=True):
            own, name = list(logged(door)), door.folder.name
            own = own[[event["type"] for event in own].index("site.joined") :]
            got = [event for event in filed if event["door"] == name][-len(own) :]
            twice = sum(e["door"] == name for e in filed) - len(
                {e["id"] for e in filed if e["door"] == name}
            )
            cards = sum(event.get("credentials") == "card" for event in own)
            checks[f"{name} logged each of {swiped.result():,} cards"] = cards >= swiped.result()
            checks[f"the hub has {name}'s {len(own):,} events, in order, once"] = (
                got == own and not twice
            )
            checks[f"{name} has the hub's {len(people_of(hub)[0])} people"] = people_of(
                door
            ) == people_of(hub)
        checks["every log verifies"] = all(
            s.json("audit", "verify")[0]["whole"] for s in (hub, *doors)
        )
        refused = Counter(e["reason"] for e in filed if e["type"].endswith(".refused"))
        checks[f"no true message was logged as refused: {dict(refused)}"] = not refused
    conclude(checks)


def swipe(door: Any, count: int) -> int:
    """Until the door has said of so many that they are on its disk."""
    saved = 0
    while saved < count:
        with contextlib.suppress(AccessdError):
            request = control.Request(command="simulate", card=str(1000 + saved % 60))
            saved += control.ask(door.state, request)["saved"]
        time.sleep(0.05)
    return saved


def change_people(hub: Any, chance: random.Random, done: threading.Event) -> int:
    with hub.desk() as desk:
        before = log.newest(desk.db)
        while not done.wait(0.2):
            who, card = f"p{chance.randrange(60)}", str(1000 + chance.randrange(60))
            with contextlib.suppress(AccessdError):
                match chance.choice(["add", "add", "card", "card", "status", "erase"]):
                    case "add":
                        erasure.unbar(desk, who)
                        rights.add(desk, who, {})
                    case "card":
                        credentials.issue_card(desk, desk.person(who), card)
                    case "status":
                        rights.set_status(desk, who, chance.choice([Status.ACTIVE, Status.REVOKED]))
                    case _:
                        erasure.erase(desk, who)
        entries = log.all_after(desk.db, before)
        return sum(event.type.startswith(("person", "credential")) for _, event in entries)


@main.command()
@click.option("--seconds", default=30, show_default=True)
def flood(seconds: int) -> None:
    """The relay's pulses on the fake Pi, while forged and replayed messages pour in."""
    with an_office() as office:
        outsider, hub = Outsider(office.broker), office.hub
        door, pi = office.door("front"), FakePi(office.folder / "pi")
        door.set(hardware=pi.hardware(), door={"unlock_s": UNLOCK_S})
        office.start(hub).wait_for("system.started")
        office.pair(office.start(door, pi.environment))
        time.sleep(3)
        hub.cli("people", "add", "anna")
        hub.cli("door", "unlock", "--door", "front")
        office.settle()
        door.wait_for("door.locked")
        command, record = (outsider.on(f"accessd/{t}")[0] for t in ("front/command", "hub/people"))
        outsider.client.unsubscribe("#")
        small = [("front/command", command), ("hub/people", record), ("front/set", b"UNLOCK")]
        floods = {
            "no flood": ([], 0.0),
            "up to 3,000 a second": (small, 0.001),
            "unpaced": (small, 0.0),
            "unpaced, of 1 MB": ([("front/command", os.urandom(500_000).hex().encode())], 0.0),
        }
        checks = {}
        for name, (messages, gap_s) in floods.items():
            office.stop(door)  # so that each is counted afresh
            eventually(lambda: not office.listed()["front"]["online"])
            office.start(door, pi.environment)
            eventually(lambda: office.listed()["front"]["online"])
            eventually(lambda: door.status()["camera"] == "ended")
            before, pulses = len(door.events()), len(pi.pulses_s())
            with pouring(office, messages, gap_s):
                for _ in range(seconds):
                    door.cli("door", "unlock")
                    time.sleep(2 * UNLOCK_S)
                answers = hub.cli("door", "acknowledge", status=None).exit_code == 0
            late_s = [length_s - UNLOCK_S for length_s in pi.pulses_s()[pulses:]]
            refusals = [e for e in door.events()[before:] if e["type"].endswith(".refused")]
            peak_mb = memory_mb(office.daemons[door].process.pid, "VmHWM")
            print(
                f"{name}: {sum(e['count'] for e in refusals):,} refused, in {len(refusals)} events;"
            )
            print(f"  the controller's peak is {peak_mb} MB; a command from the hub: {answers}")
            checks[f"{name}: relocks are late by {spread(late_s)}"] = max(late_s) < 0.05
            checks[f"{name}: only our {seconds} unlocks"] = len(late_s) == seconds
            checks[f"{name}: under 30 entries"] = len(refusals) < 30
    conclude(checks)


@contextlib.contextmanager
def pouring(office: Any, messages: list[tuple[str, bytes]], gap_s: float) -> Iterator[None]:
    """At the lowest priority, since the sender would be on another machine."""
    with contextlib.ExitStack() as stack:
        for number, (topic, payload) in enumerate(messages):
            (file := office.folder / f"flood {number}").write_bytes(payload)
            command = [
                "nice",
                "-19",
                "mosquitto_pub",
                "-h",
                "127.0.0.1",
                "-p",
                str(office.broker.port),
            ]
            command += ["-t", f"accessd/{topic}", "-f", file, "--repeat", "1000000000"]
            command += ["--repeat-delay", str(gap_s)]
            stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
        yield


if __name__ == "__main__":
    main()
