"""FPIR and FNIR of single stills, over random galleries.

    python tools/measure_accuracy.py FACES --people 100

FACES holds a folder of photos per person. Whoever is not in a gallery plays a stranger. With
eigenfaces, a third of the people are set aside to train on, and take no other part.
"""

import random
from dataclasses import dataclass
from pathlib import Path

import click

from accessd.admin.folders import read_album
from accessd.admin.training import train_eigenfaces
from accessd.core.events import Reason
from accessd.core.rates import parse_rate
from accessd.demo import stage
from accessd.recognition import stills
from accessd.recognition.engine import Engine, open_engine
from accessd.recognition.gallery import Gallery
from accessd.recognition.matcher import Matcher
from accessd.vision import photos
from accessd.vision.faces import Floats

STRANGER_TRIES = 100_000


@click.command(help=__doc__)
@click.argument("faces", type=click.Path(exists=True, path_type=Path))
@click.option("--people", "sizes", multiple=True, type=int, required=True, help="Gallery size.")
@click.option("--engine", default="onnx")
@click.option("--detector")
@click.option("--rate", type=parse_rate, default="1e-4")
def main(faces: Path, sizes: list[int], engine: str, detector: str | None, rate: float) -> None:
    album = read_album(faces).people
    recognition: dict[str, object] = {"engine": engine, "detector": detector}
    with stage.scratch_folder() as folder, stage.open_desk(folder, "0", recognition) as desk:
        if engine == "eigenfaces":
            (training := folder / "training").mkdir()
            for name in list(album)[::3]:
                (training / name).symlink_to((faces / name).absolute())
                del album[name]
            train_eigenfaces(desk, training)
        opened = open_engine(desk.settings, desk.db)
    everyone = [[embed(file, opened) for file in files] for files in album.values()]
    for size in sizes:
        for count in (1, 3):
            print(f"{size} enrolled from {count}: {measure(everyone, size, count, opened, rate)}")


@dataclass(frozen=True)
class Photo:
    probe: Floats | None  # None if it fails the gates
    enrollable: Floats | None  # also None if it shows a second face


def embed(file: Path, engine: Engine) -> Photo:
    image = photos.decode(photos.read(file))
    probe, rivals = stills.probe(image, engine.detector, engine.embedder)
    if isinstance(probe, Reason):
        return Photo(None, None)
    return Photo(probe, probe if rivals == 1 else None)


def measure(everyone: list[list[Photo]], size: int, count: int, engine: Engine, rate: float) -> str:
    """A refused photo is a miss for staff. Strangers use only photos that could be enrolled from:
    with two faces in one, the larger may be someone who really is enrolled."""
    chance = random.Random(0)
    usable = [[p.enrollable for p in person if p.enrollable is not None] for person in everyone]
    eligible = [key for key, person in enumerate(everyone) if len(person) >= count and usable[key]]
    if len(eligible) < size:
        return "too few people have that many photos"
    admitted = strangers = missed = staff = 0
    while strangers < STRANGER_TRIES:
        matcher, probes = Matcher(Gallery(), engine.calibration, rate), {}
        for key in chance.sample(eligible, len(eligible)):
            shuffled = chance.sample(everyone[key], len(everyone[key]))
            if vectors := [p.enrollable for p in shuffled[:count] if p.enrollable is not None]:
                matcher.gallery.put(key, vectors)
                probes[key] = [photo.probe for photo in shuffled[count:]]
            if len(probes) == size:
                break
        for key, theirs in probes.items():
            staff += len(theirs)
            missed += sum(v is None or matcher.match(v).person_key != key for v in theirs)
        others = [key for key in range(len(usable)) if key not in probes and usable[key]]
        for key in others:
            strangers += 1
            admitted += matcher.match(chance.choice(usable[key])).person_key is not None
    return f"FPIR {admitted / strangers:.3%} ({admitted} of {strangers}), FNIR {missed / staff:.1%}"


if __name__ == "__main__":
    main()
