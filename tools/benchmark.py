"""Time a 640x480 frame to an identity, side by side with OpenCV 5, on one thread each.

    python tools/benchmark.py FACES

FACES holds a folder of photos per person. The models come from ACCESSD_MODELS or `accessd models
fetch`. OpenCV 5 is installed in an environment of its own, since the two versions share `cv2`.
"""

import json
import statistics
import subprocess
import time
from pathlib import Path

import click
import cv2
import numpy as np
import peers

from accessd.admin.consent import Consent
from accessd.admin.enrolment import Enroller
from accessd.demo import stage
from accessd.recognition.pipeline import Pipeline
from accessd.vision import photos
from accessd.vision.albums import read_album
from accessd.vision.faces import Image

PEER = Path(__file__).with_name("benchmark_peer.py")
WIDTH, HEIGHT = 640, 480


@click.command(help=__doc__)
@click.argument("faces", type=click.Path(exists=True, path_type=Path))
@click.option("--people", default=100, show_default=True, help="How many to enrol, at most.")
@click.option("--rounds", default=3, show_default=True)
def main(faces: Path, people: int, rounds: int) -> None:
    albums = [item for item in read_album(faces).people.items() if len(item[1]) > 1][:people]
    enrolment = [as_frame(files[0]) for _, files in albums]
    probes = [as_frame(file) for _, files in albums for file in files[1:6]]
    with stage.scratch_folder() as folder, stage.open_desk(folder, "0", {}) as desk:
        enroller = Enroller(desk)
        for (who, _), frame in zip(albums, enrolment, strict=True):
            cv2.imwrite(str(folder / "photo.png"), frame)
            enroller.enrol(who, None, [folder / "photo.png"], Consent("benchmark"))
        pipeline = Pipeline(desk.settings, desk.db)
        peers.write_models(folder)
        np.save(folder / "enrolment.npy", enrolment)
        np.save(folder / "probes.npy", probes)
        compare(pipeline, probes, folder, rounds)


def compare(pipeline: Pipeline, probes: list[Image], folder: Path, rounds: int) -> None:
    """Frame by frame in turn, so that both meet the same load on the machine."""
    ours, theirs = [], []
    command = [peers.python_of("opencv"), str(PEER), str(folder)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:
        assert peer.stdin and peer.stdout
        version = peer.stdout.readline().strip()
        for index, frame in list(enumerate(probes)) * rounds:
            print(index, file=peer.stdin, flush=True)
            peer_s = json.loads(peer.stdout.readline())
            began_s = time.process_time()
            evidence, _ = pipeline.identify(frame)
            # A frame that either side turns down early would flatter it.
            if evidence.score is not None and peer_s is not None:
                ours.append(time.process_time() - began_s)
                theirs.append(peer_s)
    print(f"{len(ours)} timings of {len(probes)} frames, {len(pipeline.matcher.gallery)} enrolled")
    for name, average in (("median", statistics.median), ("mean", statistics.mean)):
        our_ms, their_ms = average(ours) * 1000, average(theirs) * 1000
        print(
            f"{name} CPU time: accessd {our_ms:.2f} ms, OpenCV {version} {their_ms:.2f} ms, "
            f"ratio {their_ms / our_ms:.2f}"
        )


def as_frame(file: Path) -> Image:
    photo = photos.decode(photos.read(file))
    factor = min(WIDTH / photo.shape[1], HEIGHT / photo.shape[0])
    photo = cv2.resize(photo, None, fx=factor, fy=factor)
    rows, columns = HEIGHT - photo.shape[0], WIDTH - photo.shape[1]
    return np.pad(photo, ((0, rows), (columns // 2, columns - columns // 2), (0, 0)))


if __name__ == "__main__":
    main()
