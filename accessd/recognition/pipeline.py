"""The engine and the stored gallery, put together for the daemon and the commands alike."""

from collections.abc import Callable

from accessd.config.settings import Settings
from accessd.core.events import Reason
from accessd.core.policy import Evidence
from accessd.core.rates import rate_in_words
from accessd.recognition import stills, templates
from accessd.recognition.calibration import support_in_words
from accessd.recognition.doorway import Doorway
from accessd.recognition.engine import open_engine, runtime_for
from accessd.recognition.gallery import Gallery
from accessd.recognition.matcher import Matcher
from accessd.store import faces, people
from accessd.store.database import Database
from accessd.vision.faces import Image
from accessd.vision.liveness import Liveness


class Pipeline:
    def __init__(
        self, settings: Settings, db: Database, on_progress: Callable[[], None] = lambda: None
    ) -> None:
        self._settings = settings
        self._db = db
        self._on_progress = on_progress
        self._revision = 0
        self.engine = open_engine(settings, db)
        rate = settings.recognition.stranger_rate
        self.matcher = Matcher(Gallery(), self.engine.calibration, rate)
        self.refresh()

    def refresh(self) -> None:
        """Take in whoever has changed. The revoked stay: the log names them when they try."""
        changed, revision = people.changed_since(self._db, self._revision)
        for person in changed:
            if vectors := templates.of_person(self._db, person.key, self.engine.embedder):
                self.matcher.gallery.put(person.key, vectors)
            self._on_progress()
        self._revision = revision

    def was_retrained(self) -> bool:
        uses_basis = self._settings.recognition.engine == "eigenfaces"
        return uses_basis and faces.basis_name(self._db) != self.engine.embedder.name

    def shortfall(self) -> str | None:
        """Why a face alone will not open the door, if the engine cannot hold the admin's rate."""
        if self.matcher.rate_holds:
            return None
        return (
            f"{support_in_words(len(self.matcher.gallery), self.matcher.strictest_rate)} "
            f"The settings ask for {rate_in_words(self.matcher.stranger_rate)}, "
            "so a face alone does not open the door."
        )

    def doorway(self) -> Doorway:
        recognition = self._settings.recognition
        liveness = Liveness(runtime_for(self._settings)) if recognition.liveness else None
        return Doorway(recognition, self.engine, self.matcher, liveness)

    def identify(self, still: Image) -> tuple[Evidence, int]:
        """A still as an approach of one frame, and the number of faces that could be meant."""
        probe, rivals = stills.probe(still, self.engine.detector, self.engine.embedder)
        return Evidence(probe) if isinstance(probe, Reason) else self.matcher.match(probe), rivals
