"""CPU time beside OpenCV 5 and face_recognition: one run, the same input, one thread each.

    python tools/benchmark.py DATA

DATA holds faces/lfw, faces/georgia_tech, video/crowd.mp4, video/empty_doorway.mp4 and the clips of
video/standing. The models come from ACCESSD_MODELS or `accessd models fetch`. Each peer is
installed in an environment of its own. It takes about four minutes.
"""

import itertools
import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from typing import TypeVar

import click
import cv2
import numpy as np
import peers

from accessd.admin.consent import Consent
from accessd.admin.desk import Desk
from accessd.admin.enrolment import Enroller
from accessd.core.events import Reason
from accessd.demo import stage
from accessd.evaluation.rig import Rig
from accessd.evaluation.timing import time_stages
from accessd.hardware.cameras import open_replay
from accessd.hardware.frames import Frame
from accessd.recognition import quality, stills, templates
from accessd.recognition.pipeline import Pipeline
from accessd.vision import geometry, photos
from accessd.vision.albums import read_album
from accessd.vision.faces import Floats, Image

T = TypeVar("T")

WIDTH, HEIGHT = 640, 480
ENROLLED, PROBES = 100, 100
# Each takes this many frames in its turn: few enough that all meet the same load on the machine,
# and enough that none is timed on caches that another has just emptied.
TURN = 20


class Peer:
    def __init__(self, folder: Path, name: str, *arguments: str) -> None:
        self._file = folder / "frames.npy"
        self._process = subprocess.Popen(
            [
                peers.python_of(name),
                str(peers.TOOLS / "benchmark_peer.py"),
                name,
                str(folder),
                *arguments,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
        )
        self.timings([np.zeros((HEIGHT, WIDTH, 3), np.uint8)])

    def timings(self, images: Sequence[Image]) -> list[tuple[float, bool]]:
        """For each, the CPU time and whether it found a face."""
        assert self._process.stdout
        np.save(self._file, images)
        print(self._file, file=self._process.stdin, flush=True)
        return list(json.loads(self._process.stdout.readline()))

    def close(self) -> None:
        self._process.communicate()


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--int8/--no-int8", default=True, help="Whether SFace may take that form.")
def main(data: Path, int8: bool) -> None:
    with ExitStack() as stack:
        folder = stack.enter_context(stage.scratch_folder())
        desk = stack.enter_context(stage.open_desk(folder, "0", {"allow_int8": int8}))
        enroller = Enroller(desk)
        for who, files in list(read_album(data / "faces" / "lfw").people.items())[:ENROLLED]:
            enroller.enrol(who, None, files[:1], Consent("benchmark"))
        pipeline = Pipeline(desk.settings, desk.db)
        peers.write_models(folder)
        rivals = {
            "OpenCV": stack.enter_context(closing(Peer(folder, "opencv"))),
            "OpenCV at half size": stack.enter_context(closing(Peer(folder, "opencv", "2"))),
            "face_recognition": stack.enter_context(closing(Peer(folder, "face_recognition"))),
        }
        print(f"{len(pipeline.matcher.gallery)} enrolled; SFace's form: {pipeline.engine.form}")
        for name in ("georgia_tech", "lfw"):
            albums = read_album(data / "faces" / name).people.values()
            files = [file for album in albums for file in album[1:6]][:PROBES]
            compare_frames(name, [as_frame(file) for file in files], pipeline, rivals)
        clips = sorted((data / "video" / "standing").iterdir())
        firsts = [next(frames_of(clip, desk)).image for clip in clips]
        compare_frames("standing", firsts * 6, pipeline, rivals)
        for name in ("crowd.mp4", "empty_doorway.mp4"):
            compare_video(data / "video" / name, desk, pipeline, rivals["OpenCV"])
        compare_decisions(clips, desk, pipeline, rivals["OpenCV"])
        stages = time_stages(Rig.of_door(desk.settings), WIDTH, HEIGHT, 10_000)
        print(
            f"Matching against 10,000: {stages.match * 1000:.2f} ms, "
            f"{stages.match / stages.embed:.3f} of an embedding"
        )


def compare_frames(
    name: str, images: list[Image], pipeline: Pipeline, rivals: dict[str, Peer]
) -> None:
    ours: list[tuple[float, bool]] = []
    theirs: dict[str, list[tuple[float, bool]]] = {rival: [] for rival in rivals}
    for turn in in_turns(iter(images)):
        for image in turn:
            took_s, (evidence, _) = timed(pipeline.identify, image)
            ours.append((took_s, evidence.score is not None))
        for rival, peer in rivals.items():
            theirs[rival] += peer.timings(turn)
    print(f"A frame to an identity, {name}:")
    for rival, timings in theirs.items():
        # A frame that either side turns down early would flatter it.
        both = [
            (a, b)
            for (a, judged), (b, found) in zip(ours, timings, strict=True)
            if judged and found
        ]
        our_s, their_s = (median(each) for each in zip(*both, strict=True))
        print(f"  {len(both)} frames: {compared(our_s, rival, their_s)}")


def compare_video(video: Path, desk: Desk, pipeline: Pipeline, opencv: Peer) -> None:
    doorway, our_s, their_s = pipeline.doorway(), 0.0, 0.0
    for turn in in_turns(frames_of(video, desk)):
        our_s += sum(timed(doorway.observe, frame)[0] for frame in turn)
        their_s += sum(took_s for took_s, _ in opencv.timings([frame.image for frame in turn]))
    began_s = time.process_time()
    count = sum(1 for _ in frames_of(video, desk))
    decoding_s = time.process_time() - began_s
    print(f"{video.name}, {count} frames: {compared(our_s, 'OpenCV', their_s)}")
    print(f"  decoding them all takes {decoding_s * 1000:.0f} ms more")


def compare_decisions(clips: list[Path], desk: Desk, pipeline: Pipeline, opencv: Peer) -> None:
    """Each person comes as a stranger, and again once enrolled from their clip's last frame."""
    found: dict[str, list[tuple[float, float]]] = {}
    for clip, enrolled in itertools.product(clips, (False, True)):
        frames = list(frames_of(clip, desk))
        if enrolled:
            pipeline.matcher.gallery.put(0, [enrolment(frames[-1].image, pipeline)])
        frame_s = median(took_s for took_s, _ in opencv.timings([f.image for f in frames[:TURN]]))
        reason, took_s, index = decision(frames, pipeline)
        pipeline.matcher.gallery.remove(0)
        if reason:
            usable = next(n for n, frame in enumerate(frames) if is_usable(frame, desk, pipeline))
            found.setdefault(reason, []).append((took_s / frame_s, index - usable + 1))
    print("A whole decision, median and worst:")
    for reason, results in found.items():
        costs, waits = zip(*results, strict=True)
        print(
            f"  {reason}, {len(results)} clips: {median(costs):.2f} and {max(costs):.2f} of "
            f"OpenCV's frames; {median(waits)} and {max(waits)} frames from the first usable one"
        )


def decision(frames: list[Frame], pipeline: Pipeline) -> tuple[str | None, float, int]:
    """The first outcome, the CPU time of every frame up to it, and that frame's number."""
    doorway, total_s = pipeline.doorway(), 0.0
    for index, frame in enumerate(frames):
        took_s, outcomes = timed(doorway.observe, frame)
        total_s += took_s
        if outcomes:
            return outcomes[0].reason, total_s, index
    return None, total_s, 0


def is_usable(frame: Frame, desk: Desk, pipeline: Pipeline) -> bool:
    close_px = desk.settings.recognition.close * max(frame.image.shape)
    return any(
        face.width >= close_px
        and quality.is_facing(face)
        and not isinstance(quality.aligned_or_flaw(frame.image, face), Reason)
        for face in stills.prominent_faces(frame.image, pipeline.engine.detector)
    )


def enrolment(image: Image, pipeline: Pipeline) -> Floats:
    face = stills.prominent_faces(image, pipeline.engine.detector)[0]
    return templates.to_enrol(geometry.align(image, face), pipeline.engine.embedder)


def frames_of(video: Path, desk: Desk) -> Iterator[Frame]:
    with closing(open_replay(video, desk.settings.camera)) as camera:
        yield from iter(camera.read, None)


def in_turns(items: Iterator[T]) -> Iterator[list[T]]:
    while turn := list(itertools.islice(items, TURN)):
        yield turn


def timed(work: Callable[..., T], given: object) -> tuple[float, T]:
    """On this thread's clock: the video's decoder has threads of its own."""
    began_s = time.thread_time()
    result = work(given)
    return time.thread_time() - began_s, result


def compared(our_s: float, rival: str, their_s: float) -> str:
    return f"accessd {our_s * 1000:.1f} ms, {rival} {their_s * 1000:.1f} ms: {their_s / our_s:.2f}x"


def as_frame(file: Path) -> Image:
    photo = photos.decode(photos.read(file))
    factor = min(WIDTH / photo.shape[1], HEIGHT / photo.shape[0])
    photo = cv2.resize(photo, None, fx=factor, fy=factor)
    rows, columns = HEIGHT - photo.shape[0], WIDTH - photo.shape[1]
    return np.pad(photo, ((0, rows), (columns // 2, columns - columns // 2), (0, 0)))


if __name__ == "__main__":
    main()
