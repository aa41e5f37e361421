"""The liveness check, on folders of live people and of attacks."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from accessd.core.errors import AccessdError
from accessd.core.events import Reason
from accessd.evaluation.rates import Rate, by_people
from accessd.evaluation.rig import Rig
from accessd.hardware.recordings import Replay, open_reel
from accessd.recognition import stills
from accessd.recognition.approach import MIN_LIVENESS
from accessd.recognition.doorway import Doorway
from accessd.recognition.matcher import Matcher
from accessd.trials.survey import Progress, survey
from accessd.vision.albums import photos_in, subfolders
from accessd.vision.liveness import Liveness, surroundings

LIVE = "live"
ATTACKS = ("print", "screen", "mask")


@dataclass(frozen=True)
class Showing:
    """One folder of frames, played to the door."""

    kind: str
    person: str | None  # None for frames that lie in the kind's own folder
    frames: int
    frames_passed: int
    # How its approaches ended, with the person enrolled from their live frames. None if they
    # cannot be.
    outcomes: list[Reason] | None

    @property
    def admitted(self) -> bool | None:
        return None if self.outcomes is None else Reason.RECOGNISED in self.outcomes

    def door_in_words(self) -> str:
        if self.outcomes is None:
            return "not tried at the door, which needs a folder of this person in live/"
        counts = ", ".join(f"{count} {reason}" for reason, count in Counter(self.outcomes).items())
        return f"{'admitted' if self.admitted else 'not admitted'} ({counts or 'no approach'})"


def kinds_in(root: Path) -> dict[str, Path]:
    """Empty unless the folder is laid out for this."""
    folders = subfolders(root) if root.is_dir() else []
    found = {each.name.lower().removesuffix("s"): each for each in folders}
    kinds = {kind: found[kind] for kind in (LIVE, *ATTACKS) if kind in found}
    return kinds if LIVE in kinds and len(kinds) > 1 else {}


def show(kinds: dict[str, Path], rig: Rig, progress: Progress) -> Iterator[Showing]:
    settings, engine, liveness = rig.settings, rig.engine, Liveness(rig.runtime)
    album = {person.name: photos_in(person) for person in subfolders(kinds[LIVE])}
    live = [each for each in survey(album, engine, progress, cached=False) if not each.reading.flaw]
    folders = [(kind, f) for kind, top in kinds.items() for f in (top, *subfolders(top))]
    folders = [(kind, folder) for kind, folder in folders if photos_in(folder)]
    if empty := kinds.keys() - {kind for kind, _ in folders}:
        raise AccessdError(
            f"{kinds[min(empty)]} holds no frames. Give it a folder for each person."
        )
    for kind, folder in progress(folders, "Playing"):
        person = None if folder is kinds[kind] else folder.name
        matcher = Matcher(engine.calibration, settings.stranger_rate)
        # From all their frames, so that an attack has its best chance of matching.
        theirs = (photo.reading.enrolment for photo in live if photo.person == person)
        if vectors := [vector for vector in theirs if vector is not None]:
            matcher.gallery.put(0, vectors)
        doorway, passed, outcomes = Doorway(settings, engine, matcher, liveness), [], []
        with closing(Replay(open_reel(folder))) as camera:
            while frame := camera.read():
                outcomes += doorway.observe(frame)
                if faces := stills.prominent_faces(frame.image, engine.detector):
                    passed.append(
                        liveness.score(surroundings(frame.image, faces[0])) >= MIN_LIVENESS
                    )
                elif kind == LIVE:  # an attack that shows no face is no test of the check
                    passed.append(False)
        reasons = [outcome.reason for outcome in outcomes + doorway.finish()]
        yield Showing(kind, person, len(passed), sum(passed), reasons if vectors else None)


def frame_errors(showings: list[Showing], kind: str) -> Rate:
    """Live frames that failed, or an attack's frames that passed."""
    shown = [each for each in showings if each.kind == kind]
    passed = np.array([n < each.frames_passed for each in shown for n in range(each.frames)], bool)
    person = np.array([n for n, each in enumerate(shown) for _ in range(each.frames)], np.intp)
    return by_people(person, ~passed if kind == LIVE else passed)
