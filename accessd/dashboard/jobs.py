"""Work that outlasts a request: an import, or a sitting at the door."""

import logging
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from accessd.core.errors import AccessdError, NotFoundError
from accessd.dashboard.words import without_commands

log = logging.getLogger(__name__)

BUSY = "An import or an enrolment is under way. Try again when it ends."
KEPT_S = 600.0  # a result may hold names and new PINs


@dataclass
class Job:
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    finished: bool = False
    total: int | None = None
    outcomes: list[dict[str, Any]] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    error: str | None = None


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}  # the latest of each account
        self._timers: dict[str, threading.Timer] = {}
        self._running = threading.Lock()

    def start(self, owner: str, work: Callable[[Job], None]) -> Job:
        """One at a time, since each takes all the cores that the door leaves."""
        if not self._running.acquire(blocking=False):
            raise AccessdError(BUSY)
        self._forget(owner)
        job = self._jobs[owner] = Job()
        threading.Thread(target=self._run, args=(owner, job, work), daemon=True).start()
        return job

    def check_idle(self) -> None:
        if self._running.locked():
            raise AccessdError(BUSY)

    def find(self, owner: str, job_id: str) -> Job:
        if (job := self._jobs.get(owner)) is None or job.id != job_id:
            raise NotFoundError("That work is no longer known. Start it again.")
        return job

    def _run(self, owner: str, job: Job, work: Callable[[Job], None]) -> None:
        try:
            work(job)
        except (AccessdError, OSError) as error:
            job.error = without_commands(str(error))
        except Exception:  # or its page would wait for ever
            log.exception("A job failed.")
            job.error = "It failed. The dashboard's own output says why."
        self._timers[owner] = later(KEPT_S, lambda: self._forget(owner))
        self._running.release()
        job.finished = True

    def _forget(self, owner: str) -> None:
        self._jobs.pop(owner, None)
        if timer := self._timers.pop(owner, None):
            timer.cancel()


def later(wait_s: float, work: Callable[[], object]) -> threading.Timer:
    timer = threading.Timer(wait_s, work)
    timer.daemon = True
    timer.start()
    return timer
