"""What all requests share: the settings, the models, the door's state and the work under way."""

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from accessd.admin.desk import Desk, author
from accessd.config.loading import load
from accessd.config.settings import Settings
from accessd.core.errors import AccessdError
from accessd.dashboard.jobs import Jobs
from accessd.dashboard.throttle import Throttle
from accessd.dashboard.uploads import Uploads
from accessd.dashboard.watch import Watch
from accessd.store.database import Database

if TYPE_CHECKING:
    from accessd.recognition.pipeline import Pipeline

MAX_CAMERA_VIEWS = 2


class Site:
    def __init__(self, config: Path) -> None:
        self._config = config
        self._settings, self._read_ns = load(config), config.stat().st_mtime_ns
        self._models = threading.Lock()
        self._loaded: tuple[Settings, Database, Pipeline] | None = None
        self.watch = Watch(lambda: self.settings)
        self.throttle = Throttle()
        self.jobs, self.uploads = Jobs(), Uploads()
        self.camera_views = threading.BoundedSemaphore(MAX_CAMERA_VIEWS)

    @property
    def settings(self) -> Settings:
        """As the file now has them. A slip in it must not take the guard's page away."""
        with contextlib.suppress(OSError, AccessdError):
            if (changed_ns := self._config.stat().st_mtime_ns) != self._read_ns:
                self._read_ns = changed_ns
                self._settings = load(self._config)
        return self._settings

    @contextlib.contextmanager
    def desk(self, operator: str | None = None) -> Iterator[Desk]:
        with Database.of(settings := self.settings) as db:
            yield Desk(settings, db, author(operator))

    @contextlib.contextmanager
    def pipeline(self) -> Iterator["Pipeline"]:
        """Loaded at its first use, and for one request at a time."""
        from accessd.recognition.pipeline import Pipeline

        with self._models:
            if self._loaded and not self._is_current(*self._loaded):
                self._loaded[1].close()
                self._loaded = None
            if self._loaded is None:
                with contextlib.ExitStack() as on_failure:
                    db = on_failure.enter_context(Database.of(settings := self.settings))
                    self._loaded = settings, db, Pipeline(settings, db)
                    on_failure.pop_all()
            self._loaded[2].refresh()
            yield self._loaded[2]

    def _is_current(self, settings: Settings, db: Database, pipeline: "Pipeline") -> bool:
        try:
            db.check_in_place()
        except AccessdError:
            return False
        return settings is self.settings and not pipeline.is_outdated()
