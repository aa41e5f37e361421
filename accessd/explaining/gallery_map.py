"""The gallery in two dimensions, with its look-alikes and its stray photos."""

import csv
import io
from dataclasses import dataclass

import numpy as np

from accessd.admin.desk import Desk
from accessd.admin.history import as_text
from accessd.core.errors import AccessdError
from accessd.core.people import Person
from accessd.explaining import layout
from accessd.recognition import templates
from accessd.recognition.calibration import Calibration
from accessd.recognition.gallery import mean_template
from accessd.recognition.pipeline import Pipeline
from accessd.store import people
from accessd.trials.tries import in_blocks
from accessd.vision.faces import Floats, Ints, unit

# Two people are marked if a door that admitted this share of strangers would confuse them.
CLOSE_RATE = 0.01
# By so much, a stray photo is nearer to someone else than to its owner's other photos.
STRAY_MARGIN = 0.15
RADIUS = 0.18  # of a cluster, where its neighbour is 1 away
COLUMNS = ("person", "name", "photo", "x", "y", "likeness", "stray", "nearer_to", "look_alikes")


@dataclass(frozen=True)
class Cluster:
    person: Person
    place: complex


@dataclass(frozen=True)
class Point:
    owner: Cluster
    number: int  # among their photos, from 1
    place: complex
    likeness: float | None  # to their other photos
    is_stray: bool
    nearer_to: Cluster | None


@dataclass(frozen=True)
class LookAlikes:
    one: Cluster
    other: Cluster
    score: float
    is_refused: bool  # the door cannot tell them apart


@dataclass(frozen=True)
class GalleryMap:
    clusters: list[Cluster]
    points: list[Point]
    look_alikes: list[LookAlikes]
    threshold: float

    @property
    def strays(self) -> list[Point]:
        return [point for point in self.points if point.is_stray]

    def as_json(self) -> dict[str, object]:
        return {
            "people": len(self.clusters),
            "photos": len(self.points),
            "look_alikes": [
                {
                    "people": [p.one.person.id, p.other.person.id],
                    "score": p.score,
                    "refused": p.is_refused,
                }
                for p in self.look_alikes
            ],
            "strays": [
                {"person": p.owner.person.id, "photo": p.number, "nearer_to": _id(p.nearer_to)}
                for p in self.strays
            ],
        }

    def as_csv(self) -> bytes:
        alike: dict[int, list[str]] = {}
        for pair in self.look_alikes:
            for one, other in ((pair.one, pair.other), (pair.other, pair.one)):
                alike.setdefault(one.person.key, []).append(other.person.id)
        rows = csv.writer(text := io.StringIO())
        rows.writerow(COLUMNS)
        for point in self.points:
            person, place = point.owner.person, point.place
            names = (
                person.id,
                person.name,
                _id(point.nearer_to),
                ", ".join(alike.get(person.key, ())),
            )
            person_id, name, *others = map(as_text, names)
            figures = point.number, f"{place.real:.3f}", f"{place.imag:.3f}", point.likeness
            rows.writerow([person_id, name, *figures, str(point.is_stray).lower(), *others])
        return text.getvalue().encode("utf-8-sig")


def draw(desk: Desk, pipeline: Pipeline) -> GalleryMap:
    with desk.db.one_moment():
        embedder, everyone = pipeline.engine.embedder, people.everyone(desk.db)
        found = [
            (person, templates.of_person(desk.db, person.key, embedder)) for person in everyone
        ]
    if not (found := [(person, faces) for person, faces in found if faces]):
        raise AccessdError("Nobody's face is enrolled, so there is nothing to map.")
    project = pipeline.engine.calibration.background.project
    means = np.array([mean_template(project(np.array(faces))) for _, faces in found])
    places = layout.spread_out(means).tolist()
    clusters = [Cluster(person, place) for (person, _), place in zip(found, places, strict=True)]
    owner = np.repeat(np.arange(len(found)), [len(faces) for _, faces in found])
    faces = np.array([face for _, theirs in found for face in theirs])
    points = _points(clusters, owner, faces, pipeline.engine.calibration)
    look_alikes = _look_alikes(clusters, means, pipeline)
    return GalleryMap(clusters, points, look_alikes, pipeline.matcher.threshold)


def _points(
    clusters: list[Cluster], owner: Ints, faces: Floats, calibration: Calibration
) -> list[Point]:
    """A photo is as far from its cluster's middle as it is unlike the template."""
    firsts = np.flatnonzero(np.diff(owner, prepend=-1))
    means = unit(sums := np.add.reduceat(faces, firsts))
    has_others = np.bincount(owner)[owner] > 1
    likeness = np.sum(faces * unit(sums[owner] - faces), axis=1)
    least = -1 if calibration.different_people is None else calibration.different_people
    lead = calibration.threshold(len(means), calibration.rates[-1])
    is_nearer, other, rest = has_others.copy(), owner.copy(), means
    for _ in range(2):  # a stray makes its owner's template like someone else's photos
        rows = np.flatnonzero(is_nearer)
        nearest, nearness = layout.neighbours(faces[rows], rest, owner[rows], 1)
        other[rows] = nearest[:, 0]
        is_nearer[rows] = nearness[:, 0] > np.maximum(likeness[rows] + STRAY_MARGIN, lead)
        rest = unit(np.add.reduceat(faces * ~is_nearer[:, None], firsts))
    is_stray = is_nearer | has_others & (likeness < least)
    spread = np.linalg.norm(residues := faces - means[owner], axis=1) * has_others
    usual = np.quantile(spread[has_others], 0.9) if has_others.any() else 1
    reach = np.where(is_stray, 1.6, np.minimum(spread / max(usual, 1e-3), 1.2))
    offsets = RADIUS * reach * np.exp(1j * np.angle(layout.shadows(residues)))
    return [
        Point(
            clusters[owner[row]],
            int(row - firsts[owner[row]] + 1),
            clusters[(other if is_nearer[row] else owner)[row]].place + complex(offsets[row]),
            round(float(likeness[row]), 3) if has_others[row] else None,
            bool(is_stray[row]),
            clusters[other[row]] if is_nearer[row] else None,
        )
        for row in range(len(faces))
    ]


def _look_alikes(clusters: list[Cluster], means: Floats, pipeline: Pipeline) -> list[LookAlikes]:
    """By the door's own rule: each template is searched for, and has a rival."""
    matcher = pipeline.matcher
    close = min(matcher.threshold, pipeline.engine.calibration.threshold(len(means), CLOSE_RATE))
    scores = np.concatenate([matcher.gallery.search(each).rival_score for each in in_blocks(means)])
    marked = np.flatnonzero(scores >= close)
    marked = marked[np.argsort(-scores[marked])]
    pairs: dict[frozenset[int], LookAlikes] = {}
    for one, (other,) in zip(
        marked, layout.neighbours(means[marked], means, marked, 1)[0], strict=True
    ):
        score = float(scores[one])
        pair = LookAlikes(
            clusters[one], clusters[other], round(score, 3), score >= matcher.threshold
        )
        pairs.setdefault(frozenset((int(one), int(other))), pair)
    return list(pairs.values())


def _id(cluster: Cluster | None) -> str | None:
    return cluster.person.id if cluster else None
