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
        self._jobs: dict[str, tuple[str, Job]] = {}
        self._running = threading.Lock()

    def start(self, owner: str, work: Callable[[Job], None]) -> Job:
        """One at a time, since each takes all the cores that the door leaves."""
        if not self._running.acquire(blocking=False):
            raise AccessdError("An import or an enrolment is under way. Try again when it ends.")
        job = Job()
        self._jobs[job.id] = owner, job
        threading.Thread(target=self._run, args=(job, work), daemon=True).start()
        return job

    def find(self, owner: str, job_id: str) -> Job:
        if (found := self._jobs.get(job_id)) is None or found[0] != owner:
            raise NotFoundError("That work is no longer known. Start it again.")
        return found[1]

    def _run(self, job: Job, work: Callable[[Job], None]) -> None:
        try:
            work(job)
        except (AccessdError, OSError) as error:
            job.error = without_commands(str(error))
        except Exception:  # or its page would wait for ever
            log.exception("A job failed.")
            job.error = "It failed. The dashboard's own output says why."
        self._running.release()
        job.finished = True
        later(KEPT_S, lambda: self._jobs.pop(job.id))


def later(wait_s: float, work: Callable[[], object]) -> None:
    timer = threading.Timer(wait_s, work)
    timer.daemon = True
    timer.start()
