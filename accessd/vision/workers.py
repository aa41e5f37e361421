"""Work on many pictures at once. Decoders and models let go of Python's lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

J = TypeVar("J")
R = TypeVar("R")

MAX_THREADS = 8
AHEAD = 4  # jobs for each thread


def in_order(work: Callable[[J], R], jobs: Iterable[J]) -> Iterator[R]:
    """Jobs are drawn on the caller's thread, and only a few ahead: Ctrl-C waits for no more."""
    threads = min(len(os.sched_getaffinity(0)), MAX_THREADS)
    pool, pending = ThreadPoolExecutor(threads), deque[Future[R]]()
    try:
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > threads * AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
