"""A folder of people as one engine sees it, and the galleries that can be drawn from it."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from accessd.core.errors import AccessdError
from accessd.core.events import Reason
from accessd.core.names import number_order
from accessd.recognition.engine import Engine
from accessd.trials.crowd import USUAL_GALLERY, Crowd, Plan
from accessd.trials.survey import Progress, fair, survey
from accessd.vision.albums import Album
from accessd.vision.faces import Ints


@dataclass(frozen=True)
class Protocol:
    folder: Path
    gallery_size: int | None = None
    photos: int = 1
    in_order: bool = False  # enrol from each person's first photos, and not from random ones
    cached: bool = True


class Sample:
    def __init__(
        self, protocol: Protocol, album: Album, engine: Engine, progress: Progress, strangers: int
    ) -> None:
        """`strangers` is how many people must be left out of each gallery."""
        self.protocol, self.engine, self._strangers = protocol, engine, strangers
        names, files = list(album.people), album.people
        self._check_size(len(names) - strangers, f"the people number {len(names):,}")
        if protocol.in_order:
            files = {n: sorted(files[n], key=lambda file: number_order(file.name)) for n in names}
        self.surveyed = survey(files, engine, progress, cached=protocol.cached)
        kept = fair(self.surveyed, engine)
        self.left_out = len(album.loose) + len(self.surveyed) - len(kept)
        self.refused = {photo.file: photo.reading.flaw for photo in kept if photo.reading.flaw}
        self.without_photos = [name for name, theirs in files.items() if not theirs]
        self.crowd = Crowd.of(names, kept)
        self.people = len({photo.person for photo in kept})
        best = int(self.crowd.count(self.crowd.enrollable).max())
        if best < protocol.photos > 1:
            raise AccessdError(
                f"Nobody has {protocol.photos} usable photos. Use --photos {max(best - 1, 1)} or "
                "fewer, which leaves one to try."
            )
        most = self.most_enrolled(self.crowd.everyone)
        self._check_size(most, "too few people have enough usable photos")
        self.size = protocol.gallery_size or min(USUAL_GALLERY, (most + strangers) // 2 or 1)

    def plan(self, people: Ints, size: int, tries: int) -> Plan:
        return Plan([(people, size)], people, self.protocol.photos, tries, self.protocol.in_order)

    def most_enrolled(self, people: Ints) -> int:
        present = len(np.intersect1d(self.crowd.present, people))
        return max(0, min(len(self._eligible(people)), present - self._strangers))

    def failures_to_enrol(self) -> list[str]:
        """People with enough photos, of which enrolment refuses too many."""
        crowd = self.crowd
        has_enough = np.bincount(crowd.owner, minlength=len(crowd.names)) >= self.protocol.photos
        failed = np.setdiff1d(np.flatnonzero(has_enough), self._eligible(crowd.everyone))
        return [crowd.names[person] for person in failed]

    def as_json(self) -> dict[str, object]:
        return {
            "people": self.people,
            "photos": len(self.crowd.owner),
            "no_face": list(self.refused.values()).count(Reason.NO_FACE),
            "refused": Counter(self.refused.values()),
            "failures_to_enrol": len(self.failures_to_enrol()),
            "gallery_size": self.size,
            "enrolment_photos": self.protocol.photos,
        }

    def _eligible(self, people: Ints) -> Ints:
        return self.crowd.eligible(people, self.protocol.photos, in_order=self.protocol.in_order)

    def _check_size(self, most: int, because: str) -> None:
        if (wanted := self.protocol.gallery_size or 1) > most:
            fix = f"Use --gallery-size {most} or less" if most else "Add people or photos"
            raise AccessdError(
                f"Cannot enrol {wanted:,}{' and leave a stranger' * self._strangers}: in "
                f"{self.protocol.folder}, {because}. {fix}."
            )
