"""A door's or a hub's one connection to the broker, kept up from a thread of its own."""

import functools
import logging
import math
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing

from paho.mqtt.client import topic_matches_sub

from accessd.core.errors import AccessdError
from accessd.messaging import topics
from accessd.messaging.broker import Broker, Connection, Message
from accessd.messaging.inbox import Arrival

log = logging.getLogger(__name__)

POLL_S = 0.5  # for what commands put in the database
RETRY_S = (0.5, 1, 2, 5)
STOP_WAIT_S = 2


class Errand:
    """One use of the connection. These methods run on the session's thread."""

    retry_s: float = 1  # after an error

    def subscriptions(self) -> Sequence[str]:
        return ()

    def connected(self) -> None:
        """The broker may have forgotten everything."""

    def receive(self, arrival: Arrival) -> None:
        """Any answer is left to `step`."""

    def step(self, connection: Connection) -> float:
        """Does what is due, and gives the seconds until more is."""
        return math.inf


class Session:
    def __init__(self, broker: Broker, owner: str) -> None:
        self._broker, self._owner = broker, owner
        self._errands: Sequence[Errand] = ()
        self._unreachable: str | None = None
        self._setbacks: Mapping[Errand, tuple[str, float]] = {}  # why, and until when
        self._failures = 0
        self._wake = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)

    @property
    def problem(self) -> str | None:
        return self._unreachable or next((why for why, _ in self._setbacks.values()), None)

    @property
    def is_cut_off(self) -> bool:
        return self._unreachable is not None

    def start(self, errands: Sequence[Errand]) -> None:
        self._errands = errands
        self._thread.start()

    def wake(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        self._stopping.set()
        self.wake()
        self._thread.join(STOP_WAIT_S)

    def _run(self) -> None:
        will = self._availability("offline")
        while not self._stopping.is_set():
            try:
                name = f"accessd-{self._owner}"
                with closing(Connection(self._broker, name, will, self._wake)) as connection:
                    self._serve(connection)
            except OSError as error:
                self._warn(problem := self._broker.unreachable(error), self._unreachable)
                self._unreachable = problem
                self._stopping.wait(RETRY_S[min(self._failures, len(RETRY_S) - 1)])
                self._failures += 1

    def _serve(self, connection: Connection) -> None:
        connection.publish([self._availability("online")])
        log.info("MQTT: connected to %s:%s.", self._broker.host, self._broker.port)
        self._failures, self._unreachable, self._setbacks = 0, None, {}
        for errand in self._errands:
            errand.connected()
        while True:
            self._wake.clear()
            stopping = self._stopping.is_set()
            connection.check()
            arrivals = connection.inbox.take()
            wait_s = min(self._turn(errand, arrivals, connection) for errand in self._errands)
            if stopping and wait_s > 0:
                return
            self._wake.wait(min(wait_s, POLL_S))

    def _turn(self, errand: Errand, arrivals: list[Arrival], connection: Connection) -> float:
        connection.subscribe(wanted := errand.subscriptions())
        before, until_s = self._setbacks.get(errand, (None, -math.inf))
        try:
            for arrival in arrivals:
                # An empty message only clears a retained one.
                if arrival.payload and _matches(arrival.topic, tuple(wanted)):
                    errand.receive(arrival)
            if time.monotonic() < until_s:
                return POLL_S
            wait_s = errand.step(connection)
        except OSError:
            raise
        except Exception as error:  # were this thread to end, no revocation would arrive
            problem = str(error) if isinstance(error, AccessdError) else f"it failed with {error!r}"
            self._warn(problem, before)
            self._setbacks = {
                **self._setbacks,
                errand: (problem, time.monotonic() + errand.retry_s),
            }
            return POLL_S
        if before:
            self._setbacks = {k: v for k, v in self._setbacks.items() if k is not errand}
        return wait_s

    def _availability(self, word: str) -> Message:
        return Message(topics.of(self._owner, topics.AVAILABILITY), word, retain=True)

    def _warn(self, problem: str, before: str | None) -> None:
        if problem != before:
            log.warning("MQTT: %s. Events wait on disk meanwhile.", problem.rstrip("."))


@functools.lru_cache(1024)
def _matches(topic: str, subscriptions: tuple[str, ...]) -> bool:
    return any(topic_matches_sub(each, topic) for each in subscriptions)
