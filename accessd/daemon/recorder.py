"""Writes the events and the door's memory, on a thread so that the lock never waits."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from accessd.core.events import Event
from accessd.store import log, state
from accessd.store.database import Database, StoreError
from accessd.store.state import State

# While the disk fails, the newest events are kept: weeks of a busy door, in a few megabytes.
MAX_BACKLOG = 20_000
RETRY_S = 1.0
STOP_WAIT_S = 5.0


@dataclass(frozen=True)
class Stored:
    events: list[Event]


@dataclass(frozen=True)
class StorageFailed:
    message: str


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
