"""The tables of docs/accuracy.md, on people whom the calibration was not fitted on.

    python tools/measure_accuracy.py FACES

FACES holds lfw/, muct/, georgia_tech/ and orl/, the first two's _groups.csv, and lfw_pairs.txt.
"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import peers
from held_out import Half, Scene, World

from accessd.core.events import Reason
from accessd.evaluation import pairs
from accessd.evaluation.rates import Rates, percent
from accessd.evaluation.rig import Rig
from accessd.recognition.approach import FRAMES_PER_JUDGEMENT, MAX_JUDGEMENTS, Approach, Glimpse
from accessd.recognition.matcher import Matcher
from accessd.trials import tries
from accessd.trials.crowd import Crowd, Draw, draws
from accessd.trials.tries import Trials
from accessd.vision.albums import read_album
from accessd.vision.faces import Floats, Ints, unit

RATE = 1e-4
LOOSE_RATE = 1e-2  # at which there are enough errors to compare ways of judging
TRIES = 200_000  # in each half
HEADLINE = [Scene({"lfw": 100}), Scene({"muct": 50}), Scene({"georgia_tech": 10})]
MINORITY = {"muct": 15, "lfw": 85}
HARD = [Scene({"lfw female": 100}), Scene({"muct female": 25}), Scene(MINORITY)]
SIZES = [Scene({kind: size}) for kind in ("lfw", "muct", "georgia_tech") for size in (1, 5)]
NO_CENTRES = [
    Scene({"orl": 15, "lfw": 85}),
    Scene({"georgia_tech": 10, "lfw": 90}),
    *(
        Scene(kinds, lambda half: half.lfw_centres_only)
        for kinds in ({"muct": 1}, {"muct female": 1}, {"muct": 5}, {"muct": 50}, MINORITY)
    ),
]
STOCK = {"opencv": 0.363, "face_recognition": -0.6}  # a cosine; a distance, negated


@click.command(help=__doc__)
@click.argument("faces", type=click.Path(exists=True, path_type=Path))
@click.option("--detector", default="yunet")
@click.option("--splits", default=3, help="How often to halve the people. Each takes 3 minutes.")
@click.option("--peers/--no-peers", "with_peers", default=True)
@click.option("--int8/--no-int8", default=False, help="Try, but never fit, with that form.")
def main(faces: Path, detector: str, splits: int, with_peers: bool, int8: bool) -> None:
    engine = Rig.built_in(detector, allow_int8=int8).engine
    print("SFace's form:", engine.form)
    world = World(faces, engine, Rig.built_in(detector, allow_int8=False).engine)
    crowd, halves = world.crowd, list(world.halves(splits))
    print(
        "Thresholds at 100:", [round(half.calibration.threshold(100, RATE), 3) for half in halves]
    )
    stills = [*HEADLINE, *HARD, *SIZES, Scene({"lfw": 1000})]
    for title, scenes in (("Stills", stills), ("With no centres of their own", NO_CENTRES)):
        print(f"\n{title}")
        for scene in scenes:
            for photos in (
                (1,) if scene.kinds == {"lfw": 1000} or "lfw female" in scene.kinds else (1, 3)
            ):
                print_rates(f"{scene}, {photos}", trials(crowd, halves, scene, photos))
    print("\nApproaches of several photos, enrolled from one")
    for scene in HEADLINE + HARD:
        for rate in (RATE, LOOSE_RATE):
            print_approaches(crowd, halves, scene, rate)
    if with_peers:
        rows = np.array([not photo.person.startswith("orl/") for photo in world.photos])
        files = [photo.file for photo, wanted in zip(world.photos, rows, strict=True) if wanted]
        vectors = {peer: peers.vectors(peer, files) for peer in STOCK}  # ORL comes last
        for peer, theirs in vectors.items():
            print_peer(peer, theirs, crowd, halves)
        print_pairs(faces, world, halves, dict(zip(files, unit(vectors["opencv"]), strict=True)))


def trials(crowd: Crowd, halves: list[Half], scene: Scene, photos: int) -> Trials:
    """Scores are counted from each half's own threshold."""
    parts = []
    for seed, half in enumerate(halves):
        plan, calibration = scene.plan(half, photos, TRIES), scene.calibration(half)
        part = tries.run(crowd, calibration.background, plan, seed)
        zero = calibration.threshold(plan.size, RATE)
        staff, strangers = (
            replace(each, score=each.score - zero, rival_score=each.rival_score - zero)
            for each in (part.staff, part.strangers)
        )
        parts.append(Trials(part.enrolled, staff, strangers))
    return Trials.joined(parts)


def print_rates(label: str, tried: Trials) -> None:
    rates = Rates.of(tried, 0)
    admitted = tried.strangers.where(tried.strangers.score >= 0)
    culprits = {frozenset(pair) for pair in zip(admitted.person, admitted.closest, strict=True)}
    print(f"{label}\n  FPIR {rates.fpir.in_words('pairs')}, from {len(culprits)} pairs")
    print(f"  FNIR {rates.fnir.in_words('people')}", flush=True)


def print_approaches(crowd: Crowd, halves: list[Half], scene: Scene, rate: float) -> None:
    """Each stranger with two photos or more shows them in turn, for all of an approach."""
    came = admitted = by_any_photo = by_first_photo = 0
    for seed, half in enumerate(halves):
        for draw in draws(crowd, scene.plan(half, 1, TRIES), seed):
            matcher = Matcher(half.calibration, rate)
            matcher.gallery.put_all(range(len(draw.enrolled)), crowd.enrolments[draw.enrolled])
            owners = crowd.owner[draw.strangers]
            several = np.bincount(owners)[owners] > 1
            shown, owners = draw.strangers[several], owners[several]
            found = matcher.gallery.search(half.calibration.background.project(crowd.probes[shown]))
            passed, firsts = (
                found.score >= matcher.threshold,
                np.unique(owners, return_index=True)[1],
            )
            came += len(firsts)
            by_first_photo += int(passed[firsts].sum())
            by_any_photo += len(np.unique(owners[passed]))
            # A mean is never more similar than its best frame, so the others need no try.
            for stranger in np.unique(owners[found.similarity >= matcher.threshold]):
                admitted += is_admitted(matcher, crowd.probes[shown[owners == stranger]])
    print(
        f"{scene}, at {percent(rate)}: of {came:,}, {admitted} admitted; "
        f"{by_first_photo} by one photo, and {by_any_photo} by their best"
    )


def is_admitted(matcher: Matcher, photos: Floats) -> bool:
    approach = Approach(matcher)
    frames = np.resize(photos, (MAX_JUDGEMENTS * FRAMES_PER_JUDGEMENT, photos.shape[1]))
    outcomes = [approach.add(Glimpse(frame, None, [])) for frame in frames]
    return any(outcome and outcome.reason is Reason.RECOGNISED for outcome in outcomes)


def print_peer(peer: str, vectors: Floats, crowd: Crowd, halves: list[Half]) -> None:
    scores = {}
    for scene, photos in [(s, k) for s in HEADLINE for k in (1, 3)] + [(s, 1) for s in HARD]:
        drawn = [
            peer_scores(peer, vectors, crowd.owner, draw)
            for seed, half in enumerate(halves)
            for draw in draws(crowd, scene.plan(half, photos, TRIES), seed)
        ]
        scores[f"{scene}, {photos}"] = [np.concatenate(each) for each in zip(*drawn, strict=True)]
    tuned = {
        label: np.nextafter(np.quantile(strangers, 1 - RATE, method="higher"), np.float32(2))
        for label, (_, strangers) in scores.items()
    }
    print(
        f"\n{peer}: FPIR and FNIR at stock; FNIR tuned to the row, and to {max(tuned.values()):.3f}"
    )
    for label, (staff, strangers) in scores.items():
        missed = (np.mean(staff < at) for at in (STOCK[peer], tuned[label], max(tuned.values())))
        shares = (np.mean(strangers >= STOCK[peer]), *missed)
        print(f"{label}:", *(percent(float(share)) for share in shares))


def peer_scores(peer: str, vectors: Floats, owner: Ints, draw: Draw) -> tuple[Floats, Floats]:
    """Against the mean of each person's photos, which serves them better than the nearest."""
    found = np.count_nonzero(vectors, axis=1) > 0
    strangers = draw.strangers[found[draw.strangers]]
    probes, enrolled = vectors[np.concatenate([draw.staff, strangers])], vectors[draw.enrolled]
    if peer == "opencv":
        scores = unit(probes) @ unit(unit(enrolled).sum(axis=1)).T
    else:
        means = enrolled.sum(axis=1) / np.maximum(found[draw.enrolled].sum(axis=1), 1)[:, None]
        squares = (probes**2).sum(axis=1)[:, None] + (means**2).sum(axis=1) - 2 * probes @ means.T
        scores = -np.sqrt(np.maximum(squares, 0))
    staff, others = np.split(scores, [len(draw.staff)])
    right = (owner[draw.enrolled[staff.argmax(axis=1), 0]] == owner[draw.staff]) & found[draw.staff]
    return np.where(right, staff.max(axis=1), -np.inf), others.max(axis=1)


def print_pairs(faces: Path, world: World, halves: list[Half], opencv: dict[Path, Floats]) -> None:
    """Each pair is scored in the space of a half that did not hold its first person."""
    listed = pairs.read_pairs(faces / "lfw_pairs.txt", read_album(faces / "lfw").people)
    person = {
        photo.file: owner for photo, owner in zip(world.photos, world.crowd.owner, strict=True)
    }
    print("\nPair accuracy")
    for one, other in zip(halves[::2], halves[1::2], strict=True):
        unseen = np.isin([person[first] for first, _ in listed.files], one.people["lfw"])
        a, b = (
            pairs.similarities(listed, world.photos, h.calibration.background) for h in (one, other)
        )
        print("accessd", pairs.accuracy(listed, np.where(unseen, a, b)))
    cosines = np.array(
        [opencv[first] @ opencv[second] or -np.inf for first, second in listed.files], np.float32
    )
    print("opencv", pairs.accuracy(listed, cosines))


if __name__ == "__main__":
    main()
