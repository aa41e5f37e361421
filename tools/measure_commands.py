"""Time the commands that read or change a door's data, at a small site and at a large one.

    python tools/measure_commands.py [WORD]    # about five minutes

With WORD, only the commands that hold it. Everyone has three random templates, and the door runs.
"""

import tempfile
from pathlib import Path
from typing import Any

import click
import numpy as np
from measure_people import ACCESSD, fill, timed

from accessd.admin.enrolment import Enroller
from accessd.recognition import templates
from accessd.store import faces, people
from accessd.vision.faces import unit
from tests.support import ORL, Daemon, Site, face, write_frames

# People, events, and the days that those span.
SMALL, LARGE = (80, 20_000, 30), (10_000, 1_000_000, 360)
COMMANDS = """\
--help
door status
door unlock
door hold-open
door lockdown
door release
door acknowledge
simulate card 4711
doctor
clock
check p1
people list
people show p1
people add carl --pin
people set carl --until tomorrow
people pin carl
people card carl 4711
people suspend carl
people reinstate carl
people revoke carl
people export p1 {folder}/p1.zip
people withdraw p2
people erase p3 --yes
people erase p4 --yes
enroll anna {photo} --consent measurement
people import {folder}/staff.csv --dry-run
people import {folder}/staff.csv
groups set lab --hours always
groups list
groups remove lab
identify {photo}
replay {folder}/frames
explain {photo} --report {folder}/explanation.html
people map --report {folder}/map.html
reembed
bench
events --last 20
events --person p1 --type denied --from 2020-01-01 --last 50
events
events --json
events --csv
audit verify
purge
tokens add payroll --role hr
tokens list
tokens remove payroll
operators list
backup {folder}/backup --passphrase-file {folder}/words
restore {folder}/backup --passphrase-file {folder}/words --dry-run
restore {folder}/backup --passphrase-file {folder}/words"""


@click.command(help=__doc__)
@click.argument("word", default="")
def main(word: str) -> None:
    commands = [command for command in COMMANDS.splitlines() if word in command]
    for size in (SMALL, LARGE):
        print(f"{size[0]:,} people, {size[1]:,} events")
        with tempfile.TemporaryDirectory() as scratch:
            site = filled(folder := Path(scratch), *size)
            (folder / "words").write_text("four random little words")
            (folder / "staff.csv").write_text(
                "id,name\n" + "".join(f"p{n},P {n}\n" for n in range(size[0] - 3))
            )
            site.set(camera={"source": str(write_frames(folder / "frames", [face("s5")] * 10))})
            site.cli("clock", "--confirm")
            door = Daemon(site, {})
            site.wait_for("camera.ended")
            for command in commands:
                words = command.format(folder=folder, photo=ORL["s5"][0]).split()
                took_s, memory_mb, said = timed(ACCESSD, "-c", site.config, *words)
                print(f"{took_s:6.2f} s {memory_mb:4.0f} MB  {command}  {said[:70]}", flush=True)
            door.stop()
            print("  alarms:", {event["type"] for event in site.json("events", "--type", "alarm")})


def filled(folder: Path, count: int, events: int, days: int) -> Any:
    """With room for two more people."""
    site, chance = Site(folder / "site"), np.random.default_rng(0)
    site.enrol("s6")
    with site.desk() as desk:
        db, embedder = desk.db, Enroller(desk).embedder
        assert embedder
        fill(db, events, days)
        crop = faces.of_person(db, desk.person("s6").key)[0].crop
        with db.transaction():
            for number in range(count - 3):
                person = people.find(db, f"p{number}") or people.add(db, f"p{number}", "")
                consent = faces.add_consent(
                    db, person, faces.ConsentRecord(desk.now().wall.isoformat(), "none", None, "")
                )
                for place, vector in enumerate(
                    chance.normal(size=128) + chance.normal(0, 0.5, (3, 128))
                ):
                    templates.save(
                        db,
                        faces.add(db, person, consent, f"{place:064}", crop),
                        embedder,
                        unit(np.array(vector)),
                    )
    return site


if __name__ == "__main__":
    main()
