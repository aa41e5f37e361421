"""Time a door's start, and weigh the idle door, as installed.

    python tools/measure_waits.py EMPTY_VIDEO --people 1000

EMPTY_VIDEO shows a doorway with nobody in it, and is played in a loop. The gallery is filled with
random templates. It needs the liveness models.
"""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click
import cv2
from measure_door import fill
from measure_people import ACCESSD
from processes import cpu_s, memory_mb

from accessd.admin import setup
from accessd.admin.desk import Desk
from accessd.admin.enrolment import Enroller
from accessd.config.loading import load
from accessd.core.events import EventType
from accessd.hardware.recordings import Replay, open_reel
from accessd.store import log

IDLE_S = 10
VIDEO_S = 60


@click.command(help=__doc__)
@click.argument("video", type=click.Path(exists=True, path_type=Path))
@click.option("--people", "count", default=1000, show_default=True)
def main(video: Path, count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        config = setup.init(Path(scratch), "onnx")
        text = config.read_text().replace("source: 0", f"source: {looped(video, Path(scratch))}")
        config.write_text(text)
        with closing(Desk.open(load(config))) as desk:
            engine = Enroller(desk).engine
            assert engine
            fill(desk, engine.embedder, count)
            for graph in desk.settings.state_dir.glob("prepared-*"):
                graph.unlink()
            with running("The first start, which prepares the models", config, desk) as pids:
                weigh(pids)
            with running("A later start", config, desk) as pids:
                weigh(pids)


def looped(video: Path, folder: Path) -> Path:
    with closing(Replay(open_reel(video))) as source:
        frames = [cv2.resize(frame.image, (640, 480)) for frame in iter(source.read, None)]
    path = folder / "loop.mp4"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, (640, 480))
    for number in range(VIDEO_S * 30):
        writer.write(frames[number % len(frames)])
    writer.release()
    return path


@contextmanager
def running(what: str, config: Path, desk: Desk) -> Iterator[dict[str, int]]:
    after, began_s = log.newest(desk.db), time.monotonic()
    with subprocess.Popen([ACCESSD, "-c", config, "run"], stderr=subprocess.DEVNULL) as door:
        try:
            ready = log.Filter(types=frozenset({EventType.CAMERA_READY}))
            while door.poll() is None and not log.page_after(desk.db, after, ready):
                time.sleep(0.01)
            print(f"{what}: {time.monotonic() - began_s:.2f} s to the first frame")
            tasks = Path(f"/proc/{door.pid}/task").glob("*/children")
            yield {"controller": door.pid, "recognizer": int("".join(map(Path.read_text, tasks)))}
        finally:
            door.terminate()


def weigh(pids: dict[str, int]) -> None:
    time.sleep(1)
    before = {name: cpu_s(pid) for name, pid in pids.items()}
    time.sleep(IDLE_S)
    for name, pid in pids.items():
        now, peak = memory_mb(pid), memory_mb(pid, "VmHWM")
        share = (cpu_s(pid) - before[name]) / IDLE_S
        print(f"  {name}: {now:.0f} MB, at its peak {peak:.0f}; idle, {share:.1%} of a core")


if __name__ == "__main__":
    main()
