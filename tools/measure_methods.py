"""The tables of docs/methods.md that `accessd evaluate` does not print by itself.

    python tools/measure_methods.py FACES    # about ten minutes

FACES holds orl/, georgia_tech/, muct/, yale/ and headpose/. It needs the `dev` extra.
"""

import functools
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import click
import numpy as np

from accessd.evaluation import detectors, methods
from accessd.evaluation.comparison import GALLERIES, Contest, Result, compare
from accessd.evaluation.rates import percent
from accessd.evaluation.sample import Protocol, Sample
from accessd.recognition import stills
from accessd.trials import basis, eigenfaces, matchers, tries
from accessd.trials.crowd import TRIES, Draw, draws
from accessd.trials.survey import quietly
from accessd.trials.tries import Trials
from accessd.vision.albums import read_album
from tests.support import Site

FPIR = 0.01
SETS = {"orl": (20, 5), "georgia_tech": (10, 5), "muct": (20, 3)}  # people enrolled, and photos
PRINCIPAL = basis._principal
NO_EYES = {"vision.cascade._eyes": lambda guesses, *_: guesses}
NO_CLAHE = {"vision.eigenfaces.cv2.createCLAHE": lambda *_: SimpleNamespace(apply=np.asarray)}
NO_BLUR = {"vision.eigenfaces.BLUR_PX": 0.01}
NO_WHITENING = {"trials.basis.WHITENING": 0}
NO_CALMING = {"trials.basis.SHRINKAGE": 1e9}
NO_COPIES = {"trials.basis.COPIES": 0}
VARIANTS: dict[str, dict[str, Any]] = {
    "As shipped": {},
    "Aligned on the cascade's box, not the eyes": NO_EYES,
    "No CLAHE": NO_CLAHE,
    "No blur": NO_BLUR,
    "The first three components dropped": {
        "trials.basis._principal": lambda *given: tuple(each[3:] for each in PRINCIPAL(*given))
    },
    "No whitening of the components": NO_WHITENING,
    "Full whitening of them": {"trials.basis.WHITENING": 1},
    "No whitening of how one person's photos differ": NO_CALMING,
    "No shaken copies": NO_COPIES,
    "None of these steps": NO_EYES | NO_CLAHE | NO_BLUR | NO_WHITENING | NO_CALMING | NO_COPIES,
}


@click.command(help=__doc__)
@click.argument("faces", type=click.Path(exists=True, path_type=Path))
@click.option("--only", type=click.Choice(["door", "steps", "triplets", "light", "detection"]))
def main(faces: Path, only: str | None) -> None:
    for part in (door, steps, triplets, light, detection):
        if only in (None, part.__name__):
            for row in part(faces):
                print(f"| {' | '.join(row)} |", flush=True)


def door(faces: Path) -> Iterator[list[str]]:
    """ORL through the commands, at the threshold that `train` sets for 1 in 100."""
    yield ["Enrolled", "FPIR", "FNIR"]
    people, chance = sorted(read_album(faces / "orl").people), np.random.default_rng(0)
    admitted, missed = [], []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as scratch:
            site: Any = Site(Path(scratch), "--engine", "eigenfaces")
            site.set(recognition={"stranger_rate": FPIR})
            staff, strangers = np.split(chance.permutation(people), 2)
            photos = {
                who: [faces / "orl" / who / f"{n}.pgm" for n in range(1, 11)] for who in people
            }
            for who in staff:
                site.cli("enroll", who, *photos[who][:5], "--consent", "research")
            site.cli("train", "eigenfaces")
            tried = site.json("identify", *(file for who in staff for file in photos[who][5:]))
            missed += [each["person"] != Path(each["file"]).parent.name for each in tried]
            tried = site.json("identify", *(file for who in strangers for file in photos[who]))
            admitted += [each["person"] is not None for each in tried]
    yield ["20", *(f"{sum(each)} of {len(each):,}" for each in (admitted, missed))]


def steps(faces: Path) -> Iterator[list[str]]:
    """Rank-1 and FNIR, with a basis trained on the enrolled and then with one on other people."""
    yield ["Eigenfaces", *(f"{name}, {on}" for on in ("enrolled", "others") for name in SETS)]
    found: dict[object, Any] = {}
    for label, changes in VARIANTS.items():
        with ExitStack() as stack:
            for name, value in changes.items():
                stack.enter_context(patch(f"accessd.{name}", value))
            known = found.setdefault(NO_EYES.keys() <= changes.keys(), {})
            stack.enter_context(patch.object(stills, "prominent_faces", _remembering(known)))
            contest = Contest(["eigenfaces"], [], [], FPIR)
            protocols = [
                Protocol(faces / name, *sizes, in_order=True) for name, sizes in SETS.items()
            ]
            results = [next(compare(contest, protocol, None)) for protocol in protocols]
            results += [_on_other_people(result.sample) for result in results]
        yield [label, *(f"{r.rates.rank1:.1%}, {r.rates.fnir.value:.1%}" for r in results)]


def _remembering(known: dict[int, Any]) -> Any:
    detect = stills.prominent_faces

    def remembered(image: Any, *given: Any, **options: Any) -> Any:
        if (key := hash(image.tobytes())) not in known:
            known[key] = detect(image, *given, **options)
        return known[key]

    return remembered


def _on_other_people(sample: Sample, seeds: range = range(GALLERIES)) -> Result:
    """Half of the people train the basis. Of the rest, half as many as before are enrolled."""
    crowd, background, parts = sample.crowd, sample.engine.calibration.background, []
    for seed in seeds:
        trainers, rest = np.array_split(np.random.default_rng(seed).permutation(crowd.everyone), 2)
        seen = eigenfaces.through_basis(
            crowd, np.flatnonzero(crowd.photos_of(trainers) & crowd.enrollable)
        )
        draw = next(draws(crowd, sample.plan(rest, sample.size // 2, TRIES), seed))
        parts.append(tries.at_gallery(seen, seen.probes, draw, background))
    return Result("eigenfaces", "production", sample, Trials.joined(parts), FPIR)


def triplets(faces: Path) -> Iterator[list[str]]:
    """FNIR without triplet loss and with it, on people held out: of the same set, and of others."""
    engine, samples = methods.engine_of("eigenfaces", "", None), {}
    for name, sizes in SETS.items():
        protocol = Protocol(faces / name, *sizes, in_order=True, cached=False)
        samples[name] = Sample(protocol, read_album(protocol.folder), engine, quietly, strangers=1)
    yield ["Tried on", *(f"trained on {name}" for name in SETS)]
    for name, sample in samples.items():
        row = [name]
        for trainers in samples.values():
            results = [_held_out(sample, trainers, triplet=each) for each in (False, True)]
            row.append(", ".join(f"{each.rates.fnir.value:.1%}" for each in results))
        yield row


def _held_out(sample: Sample, trainers: Sample, *, triplet: bool) -> Result:
    fit = functools.partial(basis.fit, triplet=triplet)
    if sample is trainers:
        with patch.object(eigenfaces, "fit", fit):
            return _on_other_people(sample, range(GALLERIES, 5 * GALLERIES))
    crowd, theirs = sample.crowd, trainers.crowd
    vectors = fit(theirs.probes[theirs.enrollable], theirs.owner[theirs.enrollable]).project(
        crowd.probes
    )
    seen, plan = (
        replace(crowd, probes=vectors, enrolments=vectors),
        sample.plan(crowd.everyone, sample.size, TRIES),
    )
    trials = tries.run(seen, sample.engine.calibration.background, plan)
    return Result("eigenfaces", "production", sample, trials, FPIR)


def light(faces: Path) -> Iterator[list[str]]:
    """Rank-1 on Yale, with everyone enrolled from up to three evenly lit photos."""
    kinds, enrolled_from = ("centerlight", "leftlight", "rightlight"), ("happy", "sad", "sleepy")
    yield ["Yale", *kinds, "other"]
    for method in methods.DETECTORS:
        protocol, engine = (
            Protocol(faces / "yale", cached=False),
            methods.engine_of(method, "", None),
        )
        sample = Sample(protocol, read_album(protocol.folder), engine, quietly, strangers=0)
        crowd, background = sample.crowd, engine.calibration.background
        stems = np.array([photo.file.stem for photo in sample.surveyed])
        enrolled = np.flatnonzero(is_enrolled := np.isin(stems, enrolled_from))
        rows = [np.resize(enrolled[crowd.owner[enrolled] == each], 3) for each in crowd.everyone]
        seen = eigenfaces.through_basis(crowd, enrolled) if method == "eigenfaces" else crowd
        matching = matchers.MATCHERS[methods.MATCHERS.get(method, "production")]
        row = [method]
        for chosen in (*(stems == kind for kind in kinds), ~is_enrolled & ~np.isin(stems, kinds)):
            draw = Draw(np.array(rows), np.flatnonzero(chosen), enrolled[:0])
            trials = tries.at_gallery(
                seen, background.project(seen.probes), draw, background, matching
            )
            row.append(f"{np.isfinite(trials.own_scores()).sum()} of {chosen.sum()}")
        yield row


def detection(faces: Path) -> Iterator[list[str]]:
    """By the poses and lights that the sets' makers recorded."""

    def conditions(look: detectors.Look) -> list[str]:
        if pan := re.search(r"pan([+-]\d+)", stem := look.file.stem):
            return [f"turned by {abs(int(pan[1])):2}"]
        if look.file.parts[-3] == "yale":
            return [f"yale, {stem if 'light' in stem else 'even light'}"]
        return [look.file.parts[-3]]

    yield ["Photos", "Detector", "Found", "False", "ms"]
    pair = {name: methods.engine_of("pixels", name, None).detector for name in ("yunet", "cascade")}
    for name in ("headpose", "yale", "georgia_tech"):
        files = [file for each in read_album(faces / name).people.values() for file in each]
        for tally in detectors.tallies(detectors.looks(files, **pair), conditions):
            found = f"{percent(tally.found / tally.photos)} of {tally.photos}"
            yield [
                tally.condition,
                tally.detector,
                found,
                str(tally.false_detections),
                str(tally.median_ms),
            ]


if __name__ == "__main__":
    main()
