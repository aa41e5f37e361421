"""The controller's dealings with the disk, each on a thread so that the lock never waits."""

import queue
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from accessd.core.events import Event
from accessd.core.people import Person
from accessd.store import log, people
from accessd.store.database import Database, StoreError

# While the disk fails, the newest events are kept: weeks of a busy door, in a few megabytes.
MAX_BACKLOG = 20_000
RETRY_S = 1.0
STOP_WAIT_S = 5.0
RIGHTS_POLL_S = 0.1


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
class PeopleChanged:
    people: list[Person]


class Recorder:
    def __init__(self, db: Database, post: Callable[[Stored | StorageFailed], None]) -> None:
        self._db = db
        self._post = post
        self._given = self._written = 0
        self._inbox: queue.SimpleQueue[list[Event] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def record(self, events: list[Event]) -> None:
        self._given += len(events)
        self._inbox.put(events)

    def stop(self) -> None:
        self._inbox.put(None)
        self._thread.join(STOP_WAIT_S)
        if lost := self._given - self._written:
            raise StoreError(
                f"{lost:,} events could not be saved to {self._db.path}. The door is locked, and "
                "they are in this program's output. Check the disk."
            )

    def _run(self) -> None:
        backlog: deque[Event] = deque(maxlen=MAX_BACKLOG)
        while True:
            try:
                events = self._inbox.get(timeout=RETRY_S if backlog else None)
            except queue.Empty:
                events = []
            backlog.extend(events or [])
            if backlog and self._inbox.empty():
                self._write(backlog)
            if events is None:
                self._db.close()
                return

    def _write(self, backlog: deque[Event]) -> None:
        try:
            with self._db.transaction():
                for event in backlog:
                    log.append(self._db, event)
        except StoreError as error:
            self._post(StorageFailed(str(error)))
        else:
            self._written += len(backlog)
            self._post(Stored(list(backlog)))
            backlog.clear()


class RightsWatcher:
    """Brings enrolments and revocations to the controller, which holds everyone's rights."""

    def __init__(
        self, db: Database, post: Callable[[PeopleChanged | RightsUnreadable], None]
    ) -> None:
        self._db = db
        self._post = post
        self._revision = 0
        self._failing = False
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="rights", daemon=True)

    def start(self) -> None:
        self._poll()  # a door whose rights cannot be read does not start
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(STOP_WAIT_S)

    def _run(self) -> None:
        while not self._stopping.wait(RIGHTS_POLL_S):
            try:
                self._poll()
            except StoreError as error:
                self._failing = True
                self._post(RightsUnreadable(str(error)))
                self._stopping.wait(RETRY_S)
        self._db.close()

    def _poll(self) -> None:
        changed, self._revision = people.changed_since(self._db, self._revision)
        if changed or self._failing:
            self._failing = False
            self._post(PeopleChanged(changed))
