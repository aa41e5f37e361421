"""Home Assistant: discovery, access events, and the lock's two commands."""

import json
import math
import time
from collections.abc import Callable, Sequence
from typing import Literal

from accessd.config.settings import Settings
from accessd.core.events import Event, Reason
from accessd.messaging import discovery, topics
from accessd.messaging.broker import Connection, Message
from accessd.messaging.inbox import Arrival
from accessd.messaging.publisher import LATE_AFTER, StatePublisher, is_late
from accessd.messaging.session import Errand

Verb = Literal["unlock", "lock"]
VERBS: dict[bytes, Verb] = {b"UNLOCK": "unlock", b"LOCK": "lock"}
# Each command is logged, and a flood must not fill the disk.
COMMANDS_AT_ONCE, COMMAND_GAP_S = 10, 10.0
DISCOVERY_GAP_S = 2.0


class HomeAssistant(Errand):
    def __init__(
        self,
        settings: Settings,
        state: StatePublisher,
        obey: Callable[[Verb, float], None],
        refuse: Callable[[Arrival, Reason], None],
    ) -> None:
        """`obey` also gets the time at which the command came."""
        self._settings, self._state = settings, state
        self._obey, self._refuse = obey, refuse
        self._birth = topics.birth(settings.mqtt.discovery_prefix)
        self._decisions: list[Event] = []
        self._is_known, self._told_s = False, -math.inf
        self._rested_s = -math.inf  # when a whole burst of commands is allowed again

    def subscriptions(self) -> Sequence[str]:
        return self._birth, topics.of(self._settings.door.id, topics.SET)

    def connected(self) -> None:
        self._is_known, self._told_s = False, -math.inf

    def tell(self, event: Event) -> None:
        # In a pilot a face opens nothing, so it must fire no automation either.
        if event.type in discovery.ACCESS_TYPES and not event.detail.get("watch_only"):
            self._decisions.append(event)

    def receive(self, arrival: Arrival) -> None:
        if arrival.topic == self._birth:
            self._is_known &= arrival.payload != b"online"
        elif reason := self._refusal(arrival):
            self._refuse(arrival, reason)
        else:
            self._rested_s = max(self._rested_s, arrival.time_s) + COMMAND_GAP_S
            self._obey(VERBS[arrival.payload], arrival.time_s)

    def step(self, connection: Connection) -> float:
        """A broker's ACL may refuse any of it, as where there is no Home Assistant."""
        door, prefix = self._settings.door.id, self._settings.mqtt.discovery_prefix
        if not self._is_known and time.monotonic() - self._told_s >= DISCOVERY_GAP_S:
            self._is_known, self._told_s = True, time.monotonic()
            payload = json.dumps(discovery.device(self._settings))
            connection.publish([Message(topics.discovery(prefix, door), payload, retain=True)])
            self._state.connected()
        # At most once: whatever arrives there fires an automation.
        decisions, self._decisions = self._decisions, []
        connection.publish([self._message(each) for each in decisions if not is_late(each)])
        return math.inf

    def _refusal(self, arrival: Arrival) -> Reason | None:
        if arrival.retained:
            return Reason.RETAINED
        if not self._settings.mqtt.home_assistant_unlock:
            return Reason.TURNED_OFF
        if arrival.payload not in VERBS:
            return Reason.UNREADABLE
        is_flood = self._rested_s - arrival.time_s > (COMMANDS_AT_ONCE - 1) * COMMAND_GAP_S
        return Reason.TOO_OFTEN if is_flood else None

    def _message(self, event: Event) -> Message:
        payload = json.dumps(event.as_json() | {"event_type": discovery.ACCESS_TYPES[event.type]})
        topic = topics.of(self._settings.door.id, topics.ACCESS)
        return Message(topic, payload, expires_s=LATE_AFTER.seconds)
