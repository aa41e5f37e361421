"""The engine and the stored gallery, put together for the daemon and the commands alike."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from accessd.config.settings import Settings
from accessd.core.events import Reason
from accessd.core.policy import Evidence
from accessd.recognition import stills, templates
from accessd.recognition.doorway import Doorway
from accessd.recognition.engine import open_engine, runtime_for
from accessd.recognition.matcher import Matcher
from accessd.store import engines, faces, people
from accessd.store.database import Database
from accessd.vision.faces import Floats, Image
from accessd.vision.liveness import Liveness

T = TypeVar("T")
BATCH = 500  # people


class Pipeline:
    def __init__(
        self, settings: Settings, db: Database, on_progress: Callable[[], None] = lambda: None
    ) -> None:
        self._settings = settings
        self._db = db
        self._on_progress = on_progress
        self._people_revision = 0
        self._engines_revision = engines.revision(db)
        self._runtime = replace(runtime_for(settings), on_progress=on_progress)
        self.engine = open_engine(settings, db, self._runtime)
        self.matcher = Matcher(self.engine.calibration, settings.recognition.stranger_rate)
        self.refresh()

    def refresh(self) -> None:
        """Take in whoever has changed. The revoked stay: the log names them when they try."""
        db, engine = self._db, self.engine
        changed, revision = people.changed_since(db, self._people_revision)
        if changed and (keys := faces.unembedded(db, engine.embedder.name, self._people_revision)):
            new = templates.embed_crops(db, keys, engine.detector, engine.embedder, self._ticking)
            templates.save_all(db, new, engine.embedder)
        for first in range(0, len(changed), BATCH):
            self._load([person.key for person in changed[first : first + BATCH]])
        self._people_revision = revision

    def _load(self, keys: list[int]) -> None:
        """Those with as many faces go in together: one by one, a large site takes seconds."""
        by_count: defaultdict[int, dict[int, list[Floats]]] = defaultdict(dict)
        for key in self._ticking(keys):
            if vectors := templates.of_person(self._db, key, self.engine.embedder):
                by_count[len(vectors)][key] = vectors
            else:
                self.matcher.gallery.remove(key)
        for group in by_count.values():
            self.matcher.gallery.put_all(list(group), np.array(list(group.values())))

    def _ticking(self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            yield item
            self._on_progress()

    def is_outdated(self) -> bool:
        """Whether an engine has been trained or calibrated since."""
        return engines.revision(self._db) != self._engines_revision

    def shortfall(self) -> str | None:
        return self.engine.calibration.shortfall(len(self.matcher.gallery), self.matcher.rate)

    def doorway(self) -> Doorway:
        recognition = self._settings.recognition
        liveness = Liveness(self._runtime) if recognition.liveness else None
        return Doorway(recognition, self.engine, self.matcher, liveness)

    def identify(self, still: Image) -> tuple[Evidence, int]:
        """A still as an approach of one frame, and the number of faces that could be meant."""
        probe, rivals = stills.probe(still, self.engine.detector, self.engine.embedder)
        return Evidence(probe) if isinstance(probe, Reason) else self.matcher.match([probe]), rivals
