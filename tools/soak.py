"""Run the real daemon for long, or kill it often, on the tests' fake Pi.

    python tools/soak.py approaches    # about an hour
    python tools/soak.py kills         # about ten minutes

It needs the `dev` extra, Mosquitto and the models, and exits 1 if a check fails.
"""

import itertools
import os
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click
from soak_camera import STAFF, visitors

from accessd.store import log
from tests.support import ACCESSD, PATIENCE_S, Daemon, FakePi, Mosquitto, Site, eventually, face

CARDS = ("4711", "4712")
MAX_GROWTH_MB = 5
SAMPLES = 10  # of memory; up to the first, caches may still fill
MAX_LIFE_S = 2.5


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--count", default=100_000, show_default=True)
def approaches(count: int) -> None:
    """Faces through the real models, with cards and PINs among them."""
    with door() as (site, pi), ExitStack() as stack:
        broker = Mosquitto(site.folder).start()
        stack.callback(broker.stop)
        published, pin = broker.listen("accessd/front/event"), site.pin(STAFF[0])
        site.set(mqtt={"host": "127.0.0.1", "port": broker.port})
        (site.folder / "picamera2.py").write_text("from soak_camera import Picamera2\n")
        path = [site.folder, Path(__file__).absolute().parent, pi.environment["PYTHONPATH"]]
        film = {"PYTHONPATH": os.pathsep.join(map(str, path)), "SOAK_APPROACHES": str(count)}
        daemon = Daemon(site, pi.environment | film)
        stack.callback(daemon.process.kill)
        site.wait_for("camera.ready")
        pids, began_s = (daemon.process.pid, daemon.child_pid()), time.monotonic()
        heard: Counter[str] = Counter()
        shown, samples, judged, idle = Counter(face=count), list[list[float]](), 0, 0
        cards = itertools.cycle(CARDS)
        while judged < count and idle < PATIENCE_S:
            pi.reader.type(next(cards))
            pi.keypad.type(pin)
            shown.update(["card", "pin"])
            time.sleep(1)
            news = [published.pop(0) for _ in range(len(published))]
            heard.update(event["id"] for event in news)
            more = sum(event.get("credentials") == "face" for event in news)
            judged, idle = judged + more, 0 if more else idle + 1
            if judged * SAMPLES >= count * (len(samples) + 1):
                samples.append([heap_mb(pid) for pid in pids])
                print(
                    f"{judged:8,} approaches: controller, recognizer {samples[-1]} MB", flush=True
                )
        elapsed_s, status = time.monotonic() - began_s, daemon.stop()
        eventually(lambda: published and published[-1]["type"] == "system.stopped")
        heard.update(event["id"] for event in published)
        events = list(logged(site))
        pulses = pi.levels().count(1)
    kinds = Counter(str(event["type"]) for event in events)
    faces = [event for event in events if event.get("credentials") == "face"]
    pairs = list(zip(visitors(count), faces, strict=False))
    admitted = [(came, e["person"]) for came, e in pairs if e["type"] == "access.granted"]
    answered = Counter(event["credentials"] for event in events if "credentials" in event)
    sent = {event["id"] for event in events if "by" not in event}  # less the enrolments
    growth = [max(run) - run[0] for run in zip(*samples, strict=True)]
    print(f"{elapsed_s / 60:.0f} minutes, {len(events):,} events: {dict(kinds)}")
    print(f"staff admitted: {len(admitted):,} of {sum(came in STAFF for came, _ in pairs):,}")
    conclude(
        {
            f"one event for each of {dict(shown)}": answered == shown,
            "most staff admitted": len(admitted) > count / 4,
            "nobody admitted as someone else": all(came == named for came, named in admitted),
            f"each of {len(sent):,} events published once": heard == Counter(sent),
            f"{pulses:,} unlocks, all logged": pulses == kinds["door.unlocked"],
            "each relocked, and a clean stop": pulses == kinds["door.locked"] and status == 0,
            f"memory grew by {[round(mb, 1) for mb in growth]} MB": max(growth) <= MAX_GROWTH_MB,
        }
    )


@main.command()
@click.option("--count", default=200, show_default=True)
def kills(count: int) -> None:
    """SIGKILL at random moments, from start-up on, while cards keep the door busy."""
    chance, tally = random.Random(0), Counter[str]()
    with door() as (site, pi):
        pi.show(face(STAFF[0]))
        for _ in range(count):
            logged_before, pulses_before = unlocks(site), pi.levels().count(1)
            daemon = Daemon(site, pi.environment)
            dies_s, cards = time.monotonic() + chance.uniform(0, MAX_LIFE_S), itertools.cycle(CARDS)
            while (left_s := dies_s - time.monotonic()) > 0:
                if pi.reader.grabbed:
                    pi.reader.type(next(cards))
                time.sleep(min(left_s, chance.uniform(0.05, 0.25)))
            tally["while starting"] += not pi.reader.grabbed
            tally["died by itself"] += daemon.stop(signal.SIGKILL) != -signal.SIGKILL
            Path(f"{pi.reader.path}.grabbed").unlink(missing_ok=True)
            tally["in mid-unlock"] += pi.levels()[-1:] == [1]
            hook = [ACCESSD, "-c", site.config, "relock"]
            subprocess.run(hook, env=os.environ | pi.environment, check=True)
            tally["left unlocked"] += pi.levels()[-1]
            pulses = pi.levels().count(1) - pulses_before
            tally["unlocks"] += pulses
            tally["unlogged"] += max(pulses - (unlocks(site) - logged_before), 0)
            with site.desk() as desk:
                tally["damaged"] += not desk.db.is_whole()
        kinds = Counter(str(event["type"]) for event in logged(site))
    print(f"{count} kills: {dict(tally)}; events: {dict(kinds)}")
    faults = ("died by itself", "left unlocked", "unlogged", "damaged")
    conclude(
        {f"none {fault}": not tally[fault] for fault in faults}
        | {
            "some kills were in mid-unlock": tally["in mid-unlock"] > 0,
            "each outage logged": kinds["system.interrupted"] == kinds["system.started"] - 1,
        }
    )


@contextmanager
def door() -> Iterator[tuple[Any, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        site, pi = Site(Path(scratch, "site")), FakePi(Path(scratch, "pi"))
        settings = {"unlock_s": 0.1, "face_tries": 100}
        site.set(hardware=pi.everything(), camera={"source": "picamera2"}, door=settings)
        site.enrol(*STAFF)
        for subject, card in zip(STAFF, CARDS, strict=False):
            site.cli("people", "card", subject, card)
        yield site, pi


def logged(site: Any) -> Iterator[dict[str, Any]]:
    with site.desk() as desk:
        yield from (event.as_json() for _, event in log.all_after(desk.db, 0))


def unlocks(site: Any) -> int:
    return sum(event["type"] == "door.unlocked" for event in logged(site))


def heap_mb(pid: int) -> float:
    """Without mapped files, whose pages come and go and could hide a leak."""
    return round(
        int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0]) / 1024, 1
    )


def conclude(checks: dict[str, bool]) -> None:
    for check, passed in checks.items():
        print("ok    " if passed else "FAILED", check)
    raise SystemExit(not all(checks.values()))


if __name__ == "__main__":
    main()
