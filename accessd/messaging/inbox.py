"""Messages that have arrived and are yet to be read. A flood takes bounded memory."""

import threading
from collections import Counter, defaultdict
from dataclasses import dataclass

MAX_WAITING, MAX_WAITING_BYTES = 2000, 16_000_000


@dataclass(frozen=True)
class Arrival:
    topic: str
    payload: bytes
    retained: bool
    time_s: float


class Inbox:
    """Each kind of topic has a queue, so that a flood of one holds up no other."""

    def __init__(self, on_arrival: threading.Event) -> None:
        self._on_arrival = on_arrival
        self._queues: defaultdict[str, list[Arrival]] = defaultdict(list)
        self._bytes: Counter[str] = Counter()
        self._lock = threading.Lock()

    def put(self, arrival: Arrival) -> None:
        """Past a bound it is dropped. Whatever matters is sent again."""
        kind = arrival.topic.rpartition("/")[2]
        with self._lock:
            queue = self._queues[kind]
            if len(queue) < MAX_WAITING and self._bytes[kind] < MAX_WAITING_BYTES:
                queue.append(arrival)
                self._bytes[kind] += len(arrival.payload)
        self._on_arrival.set()

    def take(self) -> list[Arrival]:
        with self._lock:
            queues, self._queues, self._bytes = self._queues, defaultdict(list), Counter()
        return [arrival for queue in queues.values() for arrival in queue]
