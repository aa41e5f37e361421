"""The parts that follow the settings, and taking up new settings all at once or not at all."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from accessd.config.settings import Settings
from accessd.core.errors import AccessdError
from accessd.core.rules import Rules
from accessd.daemon.courier import Courier
from accessd.daemon.recorder import Recorder
from accessd.daemon.supervisor import Supervisor
from accessd.daemon.watcher import Watcher
from accessd.store import site
from accessd.store.database import Database
from accessd.sync.door import RunningDoor

# Letting go of the relay's pin, or of the log, is what a restart does safely.
FIXED = ("role", "hardware", "state_dir", "door.id")


@dataclass(frozen=True)
class Setup:
    """Whatever the settings need from the disk, read before the loop hears of them."""

    settings: Settings
    rules: Rules
    courier: Courier | None
    is_cut_off: bool = False  # paired, and with no broker

    @classmethod
    def of(cls, settings: Settings, door: RunningDoor) -> "Setup":
        if settings.mqtt.host:
            return cls(settings, settings.rules(), Courier(settings, door))
        with Database.of(settings) as db:
            return cls(settings, settings.rules(), None, site.is_paired(db))


@dataclass(frozen=True)
class ReloadRefused:
    message: str


class Reloader:
    """Owns the courier, since a reload replaces it."""

    def __init__(
        self,
        setup: Setup,
        load: Callable[[], Settings],
        parts: tuple[Supervisor, Recorder, Watcher],
        post: Callable[[Setup | ReloadRefused], None],
        door: RunningDoor,
    ) -> None:
        self._setup = setup
        self._load = load
        self._supervisor, self._recorder, self._watcher = parts
        self._post, self._door = post, door
        self._reloading = threading.Lock()

    def start(self) -> None:
        if self._setup.courier:
            self._setup.courier.start()

    def stop(self) -> None:
        if self._setup.courier:
            self._setup.courier.stop()

    def reload(self) -> None:
        threading.Thread(target=self._reload, name="reload", daemon=True).start()

    def _reload(self) -> None:
        with self._reloading:
            try:
                setup = Setup.of(self._checked(self._load()), self._door)
                self._supervisor.switch(setup.settings)
            except Exception as error:  # whatever it is, the admin must hear of it
                self._post(ReloadRefused(" ".join(str(error).split())))
                return
            self._recorder.db.outbox = setup.courier is not None
            self._watcher.settings = setup.settings
            self._post(setup)
            self.stop()  # first: its last will must not follow the new one's `online`
            self._setup = setup
            self.start()

    def _checked(self, new: Settings) -> Settings:
        old = self._setup.settings
        if changed := [key for key in FIXED if attrgetter(key)(new) != attrgetter(key)(old)]:
            raise AccessdError(f"A change to {' or '.join(changed)} needs a restart.")
        return new
