"""Time a real hub and Mosquitto with many simulated doors, and count their traffic.

    python tools/measure_site.py --doors 50 --people 10000    # about four minutes

A simulated door is the real one's MQTT thread and database, without a camera or a lock. Each person
has three random templates and a card. The doors share this machine's cores with the hub.
"""

import multiprocessing
import os
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click
from check_site import an_office, fill_hub, spread
from processes import cpu_s, memory_mb

from accessd.admin import credentials, rights, standing
from accessd.config.loading import load
from accessd.core.people import Status
from accessd.daemon.courier import Courier
from accessd.sync.door import RunningDoor
from tests.office import Outsider, people_of

REVOCATIONS = 20
DOORS_TO_A_PROCESS = 5


@click.command(help=__doc__)
@click.option("--doors", "door_count", default=50, show_default=True)
@click.option("--people", default=10_000, show_default=True)
def main(door_count: int, people: int) -> None:
    with an_office() as office, ExitStack() as stack:
        fill_hub(hub := office.hub, people, 3)
        desk = stack.enter_context(hub.desk())
        with desk.db.transaction():
            for number in range(people):
                credentials.issue_card(desk, desk.person(str(number)), str(100_000 + number))
        status = a_real_status(office)
        office.start(hub).wait_for("system.started")
        doors = [office.door(f"door{number}") for number in range(door_count)]
        for door in doors:
            office.pair(door)

        def wait_until_in_step(poll_s: float) -> None:
            while not all(each["in_step"] for each in standing.overview(desk.db)):
                time.sleep(poll_s)

        def revocation_s(number: int) -> float:
            began_s = time.monotonic()
            person = rights.set_status(desk, str(number), Status.REVOKED)
            assert not standing.lacking(desk, person, 600)
            return time.monotonic() - began_s

        pid, began_s = office.daemons[hub].process.pid, time.monotonic()
        for first in range(0, door_count, DOORS_TO_A_PROCESS):
            configs = [door.config for door in doors[first : first + DOORS_TO_A_PROCESS]]
            process = multiprocessing.get_context("spawn").Process(
                target=simulate, args=(configs, status)
            )
            process.start()
            stack.callback(process.kill)
        while not all(each["online"] for each in office.listed().values()):
            time.sleep(0.5)
        is_syncing = not all(each["in_step"] for each in standing.overview(desk.db))
        meanwhile_s = revocation_s(people - 1)
        wait_until_in_step(0.2)
        print(f"{door_count} doors, {people:,} people")
        print(f"first sync: {time.monotonic() - began_s:.1f} s; the hub's CPU: {cpu_s(pid):.1f} s")
        if is_syncing:
            print(f"a revocation meanwhile: {meanwhile_s:.2f} s")
        print(f"the hub's peak memory: {memory_mb(pid, 'VmHWM')} MB")
        times_s = []
        for number in range(REVOCATIONS):
            time.sleep(0.7)
            times_s.append(revocation_s(number))
        print(f"a revocation, until the last door confirms it: {spread(times_s)}")

        outsider, used_s = Outsider(office.broker), cpu_s(pid)
        time.sleep(20)
        print(
            f"idle, a second: {traffic(outsider, 20)}; {(cpu_s(pid) - used_s) / 20:.1%} of a core"
        )
        outsider.heard.clear()
        revocation_s(REVOCATIONS)
        time.sleep(0.2)
        print(f"one revocation: {traffic(outsider, 1)}")
        print(f"a door's database: {(doors[0].state / 'accessd.db').stat().st_size / 1e6:.0f} MB")
        wanted = people_of(hub)
        assert all(people_of(door) == wanted for door in doors), "a door has other people"


def a_real_status(office: Any) -> dict[str, Any]:
    door = office.start(office.door("real"))
    door.wait_for("camera.ended")
    status: dict[str, Any] = door.status()
    office.stop(door)
    return status


def simulate(configs: list[Path], status: dict[str, Any]) -> None:
    os.nice(5)  # real ones have machines of their own
    for config in configs:
        Courier(load(config), RunningDoor(lambda *_: True, lambda: None, status)).start()
    time.sleep(86400)


def traffic(outsider: Any, seconds: float) -> str:
    sizes, counts = Counter[str](), Counter[str]()
    for topic, payload, _ in list(outsider.heard):
        if (name := topic.rpartition("/")[2]) in ("people", "report", "sync"):
            sizes[name], counts[name] = sizes[name] + len(payload), counts[name] + 1
    return ", ".join(
        f"{counts[n] / seconds:.0f} {n} of {sizes[n] // counts[n]:,} B" for n in sorted(sizes)
    )


if __name__ == "__main__":
    main()
