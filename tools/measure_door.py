"""Time a running simulated door: unlock, relock, enrolment and revocation, and its memory.

    python tools/measure_door.py --people 10000

The gallery is filled with random templates, and an ORL face comes to the door.
"""

import os
import queue
import signal
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import cv2
import numpy as np

from accessd.admin.consent import Consent
from accessd.admin.desk import Desk
from accessd.admin.enrolment import Enroller
from accessd.admin.rights import set_status
from accessd.core.events import Event
from accessd.core.people import Status
from accessd.daemon.logs import Observer
from accessd.daemon.service import Service
from accessd.demo import orl, stage
from accessd.recognition import templates
from accessd.store import faces, people
from accessd.vision.faces import Embedder, unit

CYCLE_FRAMES, FACE_FRAMES, CYCLES = 30, 15, 20


class Stopwatch(Observer):
    def __init__(self) -> None:
        self._news: queue.SimpleQueue[tuple[str, float]] = queue.SimpleQueue()

    def event(self, event: Event) -> None:
        self._news.put((f"{event.type} {event.reason}", time.monotonic()))

    def relay_moved(self, *, unlocked: bool) -> None:
        self._news.put(("relay on" if unlocked else "relay off", time.monotonic()))

    def forget(self) -> None:
        self._news = queue.SimpleQueue()

    def next(self, prefix: str) -> tuple[str, float]:
        while not (news := self._news.get(timeout=60))[0].startswith(prefix):
            pass
        return news


@click.command(help=__doc__)
@click.option("--people", "count", default=100, show_default=True)
def main(count: int) -> None:
    photos = orl.people()["s5"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        stage.open_desk(Path(scratch), f"{scratch}/frames", {"liveness": False}) as desk,
        ThreadPoolExecutor(1) as pool,
    ):
        (frames := Path(scratch, "frames")).mkdir()
        for n in range(CYCLE_FRAMES * CYCLES):
            frame = orl.frame(photos[0]) if n % CYCLE_FRAMES < FACE_FRAMES else orl.empty_frame()
            cv2.imwrite(str(frames / f"{n}.jpg"), frame)
        engine = Enroller(desk).engine
        assert engine
        fill(desk, engine.embedder, count - 1)
        enroller = Enroller(desk)  # with everyone loaded, which is not the door's time
        service, watch = Service(lambda: desk.settings), Stopwatch()
        timing = pool.submit(measure, desk, enroller, photos[:3], watch)
        timing.add_done_callback(lambda _: service.stop())
        service.run(watch)
        timing.result()


def fill(desk: Desk, embedder: Embedder, count: int, faces_each: int = 1) -> None:
    with desk.db.transaction():
        for n, vectors in enumerate(np.random.default_rng(0).normal(size=(count, faces_each, 128))):
            person = people.add(desk.db, str(n), str(n))
            consent = faces.add_consent(desk.db, person, faces.ConsentRecord("", "none", None, ""))
            for place, vector in enumerate(vectors):
                face = faces.add(desk.db, person, consent, f"{place:064}", bytes(9000))
                templates.save(desk.db, face, embedder, unit(vector))


def measure(desk: Desk, enroller: Enroller, photos: list[Path], watch: Stopwatch) -> None:
    began_s, cycle_s = time.monotonic(), CYCLE_FRAMES / 10
    _, ready_s = watch.next("camera.ready")
    print(f"start to first frame: {ready_s - began_s:.2f} s")

    def change_just_before_an_approach(what: str, change: Callable[[], object]) -> None:
        time.sleep(cycle_s - (time.monotonic() - ready_s + 0.1) % cycle_s)
        watch.forget()
        change()
        changed_s = time.monotonic()
        outcome, decided_s = watch.next("access.")
        print(f"{decided_s - changed_s:.2f} s after {what}: {outcome}")

    consent = Consent("measurement")
    change_just_before_an_approach("enrolling", lambda: enroller.enrol("s5", None, photos, consent))
    for name, blow in (("running", 0), ("frozen", signal.SIGSTOP), ("killed", signal.SIGKILL)):
        _, on_s = watch.next("relay on")
        children = "".join(f.read_text() for f in Path("/proc/self/task").glob("*/children"))
        if not blow:
            print(f"face in view to relay on: {(on_s - ready_s) % cycle_s:.2f} s")
            status = Path(f"/proc/{int(children)}/status").read_text()
            print(f"recognizer memory: {int(status.split('VmRSS:')[1].split()[0]) / 1024:.0f} MB")
        os.kill(int(children), blow)
        late_s = watch.next("relay off")[1] - on_s - stage.UNLOCK_S
        print(f"relock, recognizer {name}: {late_s * 1000:+.1f} ms from its deadline")
        if blow == signal.SIGSTOP:
            print(f"recognizer back after {watch.next('camera.ready')[1] - on_s:.1f} s")
    watch.next("relay off")
    change_just_before_an_approach("revoking", lambda: set_status(desk, "s5", Status.REVOKED))


if __name__ == "__main__":
    main()
