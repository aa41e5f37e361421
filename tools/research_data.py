"""The public sets of faces that the built-in calibrations are fitted on and measured with."""

from dataclasses import dataclass, replace
from pathlib import Path

from accessd.cli.common import progress
from accessd.core.events import Reason
from accessd.evaluation.rig import Rig
from accessd.recognition.calibration import Calibration
from accessd.recognition.engine import Engine
from accessd.trials.cache import Reading
from accessd.trials.calibrating import Groups, calibrate
from accessd.trials.crowd import Crowd
from accessd.trials.groups import read_groups
from accessd.trials.survey import Photo, fair, survey
from accessd.vision.albums import read_album

FITTED_ON = ("lfw", "muct")
SAME_FACE = 0.4


@dataclass(frozen=True)
class FaceSet:
    photos: list[Photo]
    crowd: Crowd
    groups: Groups


def read(faces: Path, name: str, engine: Engine, only: set[str] | None = None) -> FaceSet:
    people = read_album(faces / name).people
    album = {person: files for person, files in people.items() if only is None or person in only}
    photos = survey(album, engine, progress)
    if engine.detector.name != "yunet":
        reference = survey(album, Rig.built_in().engine, progress)
        photos = [_checked(*each) for each in zip(photos, reference, strict=True)]
    photos, groups_file = fair(photos, engine), faces / f"{name}_groups.csv"
    groups = read_groups(groups_file, list(album)) if groups_file.exists() else {}
    return FaceSet(photos, Crowd.of(list(album), photos), groups)


def fit(lfw: FaceSet, muct: FaceSet) -> Calibration:
    # MUCT's groups are so small that one pair of look-alikes would set the whole table.
    return calibrate([(lfw.crowd, lfw.groups), (muct.crowd, {})], progress)


def _checked(photo: Photo, reference: Photo) -> Photo:
    """The cascade can miss a photo's subject and find a bystander, who may be in the set too."""
    ours, theirs = photo.reading.probe, reference.reading.probe
    is_bystander = ours is not None and theirs is not None and ours @ theirs < SAME_FACE
    return replace(photo, reading=Reading(Reason.NO_FACE)) if is_bystander else photo
