"""Brings the loop everyone's rights, and whether to believe the clock, from a thread."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from accessd.admin import clock
from accessd.config.settings import Settings
from accessd.core.clock import Trust
from accessd.core.rights import Cardholder, Group
from accessd.store import rights, state
from accessd.store.database import Database
from accessd.store.secret import Secret

POLL_S = 0.1
CLOCK_POLLS = 5  # a hardware clock is slow to read
RETRY_S = 1.0
STOP_WAIT_S = 5.0


@dataclass(frozen=True)
class RightsUnreadable:
    message: str


@dataclass(frozen=True)
class RightsChanged:
    holders: list[Cardholder]
    groups: list[Group]
    secret: Secret
    reached: datetime | None


@dataclass(frozen=True)
class TrustChanged:
    trust: Trust | None


class Watcher:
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
        self._reached: datetime | None = None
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
        while not self._stopping.wait(POLL_S):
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
        secret, reached = self._db.fresh_secret(), state.reached(self._db)
        if (
            holders
            or (groups, reached) != (self._groups, self._reached)
            or secret is not self.secret
        ):
            self._revision, self._groups, self._reached = revision, groups, reached
            self.secret = secret
            self._post(RightsChanged(holders, groups, secret, reached))

    def _poll_clock(self) -> None:
        if (trust := clock.trust(self._db, self.settings, self.trust)) != self.trust:
            self.trust = trust
            self._post(TrustChanged(trust))
