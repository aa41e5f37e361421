"""Fitting a background: the space, the cohort, and what is usual among strangers."""

from collections.abc import Sequence

import numpy as np

from accessd.recognition.background import Background, Cohort
from accessd.recognition.gallery import COHORT_NEIGHBOURS, nearest, neighbours
from accessd.trials.crowd import Crowd
from accessd.trials.tries import in_blocks
from accessd.vision.faces import Floats, Ints, unit

# With fewer for each dimension, a space would be fitted to noise.
PEOPLE_PER_DIMENSION = 5
# Both of its steps go only part of the way: further, they do worse on new people.
STRESS = 0.35
LOOK_ALIKES = 0.05  # the share of people that is left out of it
# A centre must be nobody's template.
MIN_PEOPLE_PER_CENTRE = 10
MAX_CENTRES = 48  # for each set of photos
ORDINARY = 0.8  # the share of faces that the cohort leaves alone
SAMPLED_PEOPLE = 2000


def mean_faces(crowd: Crowd, people: Ints) -> Floats:
    """Of those who have a usable photo."""
    chosen = crowd.photos_of(people) & crowd.usable
    sums = np.zeros((len(crowd.names), crowd.probes.shape[1]), np.float32)
    np.add.at(sums, crowd.owner[chosen], crowd.enrolments[chosen])
    return unit(sums[crowd.count(chosen) > 0])


def fit_space(crowd: Crowd) -> Floats | None:
    """A network is least sure where few faces lie, and look-alikes owe much to those directions."""
    people = _without_look_alikes(crowd)
    chosen = crowd.photos_of(people) & crowd.usable
    repeats = int(chosen.sum()) - len(people)
    if min(len(people), repeats) < PEOPLE_PER_DIMENSION * crowd.probes.shape[1]:
        return None
    means = mean_faces(crowd, people)
    between, directions = np.linalg.eigh(np.cov(means.T))
    between /= between.mean()
    between[0] = 1  # the mean's own direction, in which unit vectors hardly vary
    faces = np.vstack([crowd.probes[chosen], crowd.enrolments[chosen]])
    own_mean = means[np.tile(np.unique(crowd.owner[chosen], return_inverse=True)[1], 2)]
    within, nuisances = np.linalg.eigh(np.cov((faces - own_mean).T))
    stressed = (directions * np.abs(between) ** STRESS) @ directions.T
    calmed = (nuisances * (STRESS * within / within.mean() + 1 - STRESS) ** -0.5) @ nuisances.T
    return np.asarray(stressed @ calmed, np.float32)


def _without_look_alikes(crowd: Crowd) -> Ints:
    """They will set the thresholds, so the space must be as new to them as to any stranger."""
    means = mean_faces(crowd, crowd.everyone)
    closest_other = np.concatenate([nearest(block @ means.T, 1)[1] for block in in_blocks(means)])
    return np.asarray(crowd.present[closest_other <= np.quantile(closest_other, 1 - LOOK_ALIKES)])


def fit_cohort(crowds: Sequence[Crowd], space: Floats | None) -> Cohort | None:
    """Each set gives centres of its own. The first says what is ordinary."""
    faces = [Background(space=space).project(mean_faces(c, c.everyone)) for c in crowds]
    centres = [
        centre
        for each in faces
        for centre in _centres(each, min(len(each) // MIN_PEOPLE_PER_CENTRE, MAX_CENTRES))
    ]
    if len(centres) < MAX_CENTRES / 2:
        return None
    nearness = nearest(faces[0] @ np.transpose(centres), COHORT_NEIGHBOURS)[1]
    return Cohort(np.array(centres), float(np.quantile(nearness, ORDINARY)))


def _centres(faces: Floats, count: int) -> list[Floats]:
    """Halving along the widest direction gives equal clusters, which k-means would not."""
    if count <= 1:
        return [unit(faces.mean(axis=0))] * count
    widest = np.linalg.svd(faces - faces.mean(axis=0), full_matrices=False)[2][0]
    ordered, half = faces[np.argsort(faces @ widest)], count // 2
    cut = len(faces) * half // count
    return _centres(ordered[:cut], half) + _centres(ordered[cut:], count - half)


def strangers_cosines(crowd: Crowd, staff: Ints, strangers: Ints, space: Floats | None) -> Floats:
    """Between one photo of each stranger and one of each of the staff."""
    usable = np.flatnonzero(crowd.usable)
    first = usable[np.unique(crowd.owner[usable], return_index=True)[1]]
    rows, columns = (first[crowd.photos_of(each)[first]] for each in (strangers, staff))
    rows, columns = rows[:SAMPLED_PEOPLE], columns[:SAMPLED_PEOPLE]
    project = Background(space=space).project
    cosines = project(crowd.probes[rows]) @ project(crowd.enrolments[columns]).T
    return np.asarray(cosines[rows[:, None] != columns])


def own_cosines(crowd: Crowd, people: Ints) -> Floats:
    """Between each of a person's photos and their next."""
    photos = np.flatnonzero(crowd.photos_of(people) & crowd.usable)
    cosines = np.sum(crowd.probes[photos[1:]] * crowd.enrolments[photos[:-1]], axis=1)
    return np.asarray(cosines[np.diff(crowd.owner[photos]) == 0])


def usual_nearness(cosines: Floats, sizes: Sequence[int]) -> dict[int, float]:
    """As in a gallery of twice the size, so that most ordinary faces lose nothing by it."""
    normalised = [size for size in sizes if neighbours(size)]
    shares = [1 - (neighbours(size) + 3) / 2 / (2 * size) for size in normalised]
    return dict(zip(normalised, np.quantile(cosines, shares).round(3).tolist(), strict=True))
