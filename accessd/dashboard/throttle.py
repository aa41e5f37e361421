"""Pauses between failed sign-ins."""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import HTTPException

from accessd.core.attempts import Attempts, Limit

BY_NAME = Limit(tries=5, pause_s=30)
BY_ADDRESS = Limit(tries=20, pause_s=30)
MAX_REMEMBERED = 10_000
MAX_WAITING = 8


class Throttle:
    def __init__(self) -> None:
        self._attempts: OrderedDict[tuple[Limit, str], Attempts] = OrderedDict()
        self._turn = threading.Lock()
        self._queue = threading.BoundedSemaphore(MAX_WAITING)

    @contextmanager
    def turn(self, address: str) -> Iterator[None]:
        """One try at a time: many at once would all pass the count, and fill the memory."""
        if not self._queue.acquire(blocking=False):
            raise HTTPException(429, "Too many people are signing in. Try again in a moment.")
        try:
            with self._turn:
                self._check(BY_ADDRESS, address)
                yield
        finally:
            self._queue.release()

    def check(self, *names: str) -> None:
        for name in names:
            self._check(BY_NAME, name)

    def failed(self, address: str, *names: str) -> None:
        for limit, key in ((BY_ADDRESS, address), *((BY_NAME, name) for name in names)):
            self._of(limit, key).failed(time.monotonic())

    def succeeded(self, *names: str) -> None:
        """Not for the address, or a guesser could start afresh with an account of their own."""
        for name in names:
            self._of(BY_NAME, name).succeeded()

    def _check(self, limit: Limit, key: str) -> None:
        if self._of(limit, key).is_paused(time.monotonic()):
            raise HTTPException(429, "There have been too many tries. Wait a few minutes.")

    def _of(self, limit: Limit, key: str) -> Attempts:
        attempts = self._attempts.setdefault((limit, key), Attempts(limit))
        self._attempts.move_to_end((limit, key))
        if len(self._attempts) > MAX_REMEMBERED:
            self._attempts.popitem(last=False)
        return attempts
