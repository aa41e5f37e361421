"""A running door's or hub's purge, on a thread of its own."""

import logging
import math
import threading
import time
from collections.abc import Callable
from datetime import timedelta

from accessd.admin import clock, retention
from accessd.admin.desk import Desk
from accessd.config.settings import Settings
from accessd.core.clock import Source
from accessd.core.errors import AccessdError
from accessd.store import erasures, site, state
from accessd.store.database import Database

log = logging.getLogger(__name__)

EVERY_S = 3600.0
POLL_S = 5.0
# A clock that is set by hand may have the wrong year, and a purge cannot be undone.
MAX_LEAP = timedelta(days=180)
LEAPT = (
    "Nothing is purged, as the last purge was on %s. If `accessd clock` shows the right date, run "
    "`accessd purge`."
)


class Housekeeper:
    def __init__(self, settings: Callable[[], Settings]) -> None:
        self._settings = settings
        self._stopping = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, name="purge", daemon=True).start()

    def stop(self) -> None:
        """Without waiting: the next purge takes up whatever this one leaves."""
        self._stopping.set()

    def _run(self) -> None:
        due_s, wait_s = -math.inf, 0.0
        while not self._stopping.wait(wait_s):
            wait_s = POLL_S
            try:
                with Database.of(settings := self._settings()) as db:
                    if site.is_paired(db):
                        erasures.clear_traces(db)  # here, so that the next revocation need not wait
                    if time.monotonic() >= due_s and _purge(Desk(settings, db, "retention")):
                        due_s = time.monotonic() + EVERY_S
            except (AccessdError, OSError) as error:
                log.warning("The purge failed, and is tried again in an hour. %s", error)
                wait_s = EVERY_S


def _purge(desk: Desk) -> bool:
    """False while it must wait for the clock."""
    if not (trust := clock.trust(desk.db, desk.settings)):
        return False
    last = state.load(desk.db, state.Purged)
    if last and trust.source is not Source.NTP and desk.now().wall - last.time > MAX_LEAP:
        log.warning(LEAPT, last.time.date())
    else:
        retention.purge(desk)
    return True
