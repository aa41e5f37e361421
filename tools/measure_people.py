"""Time imports against a plain OpenCV 5 loop, and the log's queries with a million events.

    python tools/measure_people.py FACES [imports] [rows] [log] [limits]

FACES holds a folder of photos for each of at least 1,000 people.
"""

import csv
import os
import random
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click
import cv2
import numpy as np
import openpyxl
import peers

from accessd.admin import setup
from accessd.core.events import Event, EventType
from accessd.store import log, people
from accessd.store.database import Database
from accessd.vision.albums import read_album

ACCESSD = str(Path(sys.executable).with_name("accessd"))
PEER = Path(__file__).with_name("import_peer.py")
SIZES = {"as they are": None, "600x800": (600, 800), "12 MP": (3024, 4032)}
CAP_MB = 1000


@click.command(help=__doc__)
@click.argument("faces", type=click.Path(exists=True, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(["imports", "rows", "log", "limits"]))
@click.option("--people", "count", default=1000, show_default=True)
def main(faces: Path, parts: Sequence[str], count: int) -> None:
    albums = [files for files in read_album(faces.absolute()).people.values() if files]
    measures = {
        "imports": lambda folder: imports(folder, [files[0] for files in albums[:count]]),
        "rows": lambda folder: rows(folder, [file for files in albums for file in files], count),
        "log": long_log,
        "limits": limits,
    }
    for part in parts or measures:
        with tempfile.TemporaryDirectory() as scratch:
            measures[part](Path(scratch))


def timed(*command: object, cap_mb: int | None = None) -> tuple[float, float, str]:
    """Seconds, peak megabytes, and the last line of standard error."""
    capped = ["prlimit", f"--data={cap_mb * 10**6}"] if cap_mb else []
    with tempfile.NamedTemporaryFile("r") as usage:
        # Through `time`, since a child of ours would count our own memory as its peak.
        words = ["time", "-qf", "%M", "-o", usage.name, *capped, *map(str, command)]
        began_s = time.monotonic()
        done = subprocess.run(
            words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False
        )
        took_s, lines = time.monotonic() - began_s, done.stderr.splitlines()
        return took_s, int(usage.read()) / 1000, lines[-1] if lines else ""


def door(folder: Path) -> list[object]:
    """With its models prepared, as after installing."""
    command: list[object] = [ACCESSD, "-c", setup.init(Path(tempfile.mkdtemp(dir=folder)), "onnx")]
    timed(*command, "reembed")
    return command


def sheet(folder: Path, photos: Sequence[Path]) -> Path:
    with (path := folder / "staff.csv").open("w") as file:
        cells = ([f"e{n}", f"Person {n}", photo, "yes", n + 1000] for n, photo in enumerate(photos))
        csv.writer(file).writerows([["id", "name", "photo", "consent", "card"], *cells])
    return path


def imports(folder: Path, originals: list[Path]) -> None:
    peers.write_models(folder)
    peer = [peers.python_of("opencv"), PEER, folder]
    for name, size in SIZES.items():
        photos = [
            portrait(p, size, folder / f"{n}.jpg") if size else p for n, p in enumerate(originals)
        ]
        our_s, memory_mb, summary = timed(*door(folder), "people", "import", sheet(folder, photos))
        print(f"{name}: accessd {our_s:.1f} s, {memory_mb:.0f} MB; {summary}", flush=True)
        loops = {"plain": (0, 1), "plain, on one thread": (0, 1, 1)}
        if name == "12 MP":  # at full size it takes so long that it gets every tenth photo
            loops = {"plain": (0, 10), "shrinking to 640 first": (640, 1)}
        for how, (side_px, step, *threads) in loops.items():
            their_s, _, summary = timed(*peer, side_px, step, *threads)
            ratio = their_s * step / our_s
            print(f"  {how}: {their_s * step:.1f} s, ratio {ratio:.2f}; {summary}", flush=True)


def portrait(photo: Path, size: tuple[int, int], to: Path) -> Path:
    """Enlarged, with a sensor's grain, so that it is as slow to decode as a phone's."""
    picture = cv2.imread(str(photo))
    assert picture is not None
    margin = (picture.shape[1] - picture.shape[0] * size[0] // size[1]) // 2
    picture = cv2.resize(picture[:, margin : picture.shape[1] - margin], size)
    grain = picture[:, :, 0].copy()
    cv2.randu(grain, np.zeros(1), np.full(1, 10.0))
    cv2.imwrite(str(to), cv2.add(picture, cv2.merge([grain] * 3)), [cv2.IMWRITE_JPEG_QUALITY, 92])
    return to


def rows(folder: Path, photos: list[Path], count: int) -> None:
    """No set has 10,000 people, so faces repeat, and are confirmed as look-alikes."""
    for number in (count, 10 * count):
        staff, command = sheet(folder, (photos * 10)[:number]), door(folder)
        everyone = ",".join(f"e{n}" for n in range(number))
        for what in ("import", "again"):
            took = timed(*command, "people", "import", staff, "--look-alike", everyone)
            print(f"{number:,} rows, {what}: {in_words(*took)}", flush=True)


def long_log(folder: Path) -> None:
    for count in (1000, 1_000_000):
        command = door(folder)
        with Database(Path(str(command[2])).with_name("state")) as db:
            for name, wanted in fill(db, count).items():
                times_s = []
                for _ in range(20):
                    began_s = time.monotonic()
                    page = log.page_after(db, log.seq_before_last(db, 10, wanted), wanted)
                    times_s.append(time.monotonic() - began_s)
                median_ms = statistics.median(times_s) * 1000
                print(f"{count:,} events, last {len(page)} by {name}: {median_ms:.1f} ms")
            print(f"  {db.path.stat().st_size / count:.0f} bytes an event")


def fill(db: Database, count: int, days: int = 360) -> dict[str, log.Filter]:
    """80 people at two doors. The rarest events are the oldest."""
    chance, start = random.Random(0), datetime.now(UTC) - timedelta(days)
    usual = (EventType.ACCESS_GRANTED, EventType.ACCESS_DENIED, EventType.DOOR_LOCKED)
    with db.transaction():
        staff = [people.add(db, f"p{n}", f"Person {n}") for n in range(80)]
        for n in range(count):
            what = EventType.ALARM_FORCED if n < 10 else chance.choice(usual)
            person = (
                None if what is EventType.DOOR_LOCKED else staff[n > 9 and chance.randrange(1, 80)]
            )
            when, detail = start + timedelta(days * n / count), {"credentials": "face"}
            log.append(db, Event(when, "back" if n < 10 else "front", what, person, None, detail))
    return {
        "a rare person": log.Filter(staff[0].key),
        "a rare door": log.Filter(door="back"),
        "a rare type": log.Filter(types=frozenset({EventType.ALARM_FORCED})),
        "an old week": log.Filter(since=start + timedelta(30), until=start + timedelta(37)),
        "all four": log.Filter(
            staff[1].key, "front", frozenset(usual), start, start + timedelta(359)
        ),
    }


def limits(folder: Path) -> None:
    command = door(folder)
    with (folder / "huge.jpg").open("wb") as file:
        file.truncate(5 * 10**9)
    os.link(folder / "huge.jpg", folder / "huge.csv")
    chunk = b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 8, 2, 0, 0, 0)
    header = struct.pack(">I", 13) + chunk + struct.pack(">I", zlib.crc32(chunk))
    (folder / "wide.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + b"\0\0\0\0IDAT")
    (folder / "long.csv").write_text("id,name\n" + "1,a\n" * 4_000_000)
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet()
    for row in (["id", "name"], *([n, f"Person {n}"] for n in range(200_000))):
        page.append(row)
    book.save(folder / "long.xlsx")
    with zipfile.ZipFile(folder / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as bomb:
        bomb.writestr("xl/sharedStrings.xml", bytes(1_500_000_000))
    for name in ("huge.jpg", "wide.png", "huge.csv", "long.csv", "long.xlsx", "bomb.xlsx"):
        is_photo = name.endswith(("jpg", "png"))
        verb = ["identify"] if is_photo else ["people", "import"]
        print(f"{name}: {in_words(*timed(*command, *verb, folder / name, cap_mb=CAP_MB))}")


def in_words(took_s: float, memory_mb: float, said: str) -> str:
    return f"{took_s:.2f} s, {memory_mb:.0f} MB; {said}"


if __name__ == "__main__":
    main()
