"""The controller's dealings with the disk, each on a thread so that the lock never waits."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from accessd.admin import clock
from accessd.config.settings import Settings
from accessd.core.clock import Trust
from accessd.core.events import Event
from accessd.core.rights import Cardholder, Group
from accessd.store import log, rights, state
from accessd.store.database import Database, StoreError
from accessd.store.secret import Secret
from accessd.store.state import State

# While the disk fails, the newest events are kept: weeks of a busy door, in a few megabytes.
MAX_BACKLOG = 20_000
RETRY_S = 1.0
STOP_WAIT_S = 5.0
RIGHTS_POLL_S = 0.1
CLOCK_POLLS = 5  # a hardware clock is slow to read


@dataclass(frozen=True)
class Stored:
    events: list[Event]


@dataclass(frozen=True)
class StorageFailed:
    message: str


@dataclass(frozen=True)
class RightsUnreadable:
    message: str


@dataclass(frozen=True)
class RightsChanged:
    holders: list[Cardholder]
    groups: list[Group]
    secret: Secret


@dataclass(frozen=True)
class TrustChanged:
    trust: Trust | None


class Recorder:
    def __init__(self, db: Database, post: Callable[[Stored | StorageFailed], None]) -> None:
        self.db = db
        self._post = post
        self._changed = threading.Condition()  # never held while the disk is in use
        self._events: deque[Event] = deque(maxlen=MAX_BACKLOG)
        self._states: dict[type, State] = {}
        self._lost = 0  # or, until the end, yet to be written
        self._given = self._saved = 0  # calls to `record`
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def record(self, events: Sequence[Event], states: Iterable[State]) -> None:
        """They go to disk together, so a lockdown and its event cannot disagree."""
        with self._changed:
            self._events.extend(events)
            self._states.update((type(each), each) for each in states)
            self._lost += len(events)
            self._given += 1
            self._changed.notify_all()

    def catches_up(self, within_s: float) -> bool:
        with self._changed:
            given = self._given
            return self._changed.wait_for(lambda: self._saved >= given, within_s)

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        self._thread.join(STOP_WAIT_S)
        if self._lost:
            raise StoreError(
                f"{self._lost:,} events could not be saved to {self.db.path}. The door is locked, "
                "and they are in this program's output. Check the disk."
            )

    def _run(self) -> None:
        backlog: deque[Event] = deque(maxlen=MAX_BACKLOG)
        given, stopping = 0, False
        while not stopping:
            with self._changed:
                if self._given == given and not self._stopping:
                    self._changed.wait(RETRY_S if self._saved < given else None)
                backlog.extend(self._events)
                self._events.clear()
                given, stopping, states = self._given, self._stopping, dict(self._states)
            if self._saved < given and self._write(backlog, states.values()):
                with self._changed:
                    self._states = {k: s for k, s in self._states.items() if s is not states.get(k)}
                    self._saved, self._lost = given, self._lost - len(backlog)
                    self._changed.notify_all()
                backlog.clear()
        self.db.close()

    def _write(self, events: Sequence[Event], states: Iterable[State]) -> bool:
        try:
            with self.db.transaction():
                for event in events:
                    log.append(self.db, event)
                for each in states:
                    state.save(self.db, each)
        except StoreError as error:
            self._post(StorageFailed(str(error)))
            return False
        self._post(Stored(list(events)))
        return True


class Watcher:
    """Brings the controller everyone's rights, and whether to believe the clock."""

    def __init__(
        self,
        db: Database,
        settings: Settings,
        post: Callable[[RightsChanged | RightsUnreadable | TrustChanged], None],
    ) -> None:
        self.settings = settings
        self.trust = clock.trust(db, settings)
        self.secret = db.secret
        self._db = db
        self._post = post
        self._revision = 0
        self._groups: list[Group] | None = None
        self._stopping = threading.Event()
        self._reading = threading.Lock()
        self._thread = threading.Thread(target=self._run, name="rights", daemon=True)
        rights.check_whole(db)  # a door whose rights cannot be read does not start
        self._poll_rights()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(STOP_WAIT_S)

    def read_now(self) -> None:
        """Whatever reaches the loop after this finds the rights as they are on disk."""
        with self._reading:
            self._poll_rights()

    def _run(self) -> None:
        polls = 0
        while not self._stopping.wait(RIGHTS_POLL_S):
            polls += 1
            try:
                with self._reading:
                    if polls % CLOCK_POLLS == 0:
                        self._poll_clock()
                    self._poll_rights()
            except Exception as error:  # were this thread to end, no revocation would arrive
                self._groups = None  # so that the next success is reported
                self._post(RightsUnreadable(str(error)))
                self._stopping.wait(RETRY_S)
        with self._reading:
            self._db.close()

    def _poll_rights(self) -> None:
        self._db.check_in_place()
        holders, revision = rights.holders_since(self._db, self._revision)
        groups = rights.groups(self._db)  # second, so that none of theirs is missing
        secret = self._db.fresh_secret()
        if holders or groups != self._groups or secret is not self.secret:
            self._revision, self._groups, self.secret = revision, groups, secret
            self._post(RightsChanged(holders, groups, secret))

    def _poll_clock(self) -> None:
        if (trust := clock.trust(self._db, self.settings, self.trust)) != self.trust:
            self.trust = trust
            self._post(TrustChanged(trust))
