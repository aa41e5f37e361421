"""Logging the messages that are refused."""

import logging
import math
import time
from collections import defaultdict
from dataclasses import replace

from accessd.admin.desk import Desk
from accessd.core.events import Detail, EventType, Reason
from accessd.core.floods import Flood
from accessd.messaging import topics
from accessd.messaging.broker import Connection
from accessd.messaging.inbox import Arrival
from accessd.messaging.session import Errand

log = logging.getLogger(__name__)

AUTHOR = "MQTT"
WHY = {
    Reason.FORGED: "It was not signed by whoever may send it.",
    Reason.MISADDRESSED: "It was signed for another door or topic.",
    Reason.REPLAYED: "It had been sent before.",
    Reason.EXPIRED: "It came too late.",
    Reason.RETAINED: "It was retained at the broker.",
    Reason.UNREADABLE: "It was not understood.",
    Reason.UNKNOWN_DOOR: "It came from a door that is not paired.",
    Reason.TURNED_OFF: "Commands from Home Assistant are off: see mqtt.home_assistant_unlock.",
    Reason.TOO_OFTEN: "Commands were coming too fast.",
}


class Refusals(Errand):
    def __init__(self, desk: Desk) -> None:
        self._desk = replace(desk, author=AUTHOR)
        # Not by the whole topic, of which an outsider can make up any number.
        self._floods: defaultdict[tuple[str, Reason], Flood] = defaultdict(Flood)
        self._topics: dict[tuple[str, Reason], str] = {}

    def note(self, arrival: Arrival, reason: Reason) -> None:
        kind = topics.split(arrival.topic)[1], reason
        self._floods[kind].untold += 1
        self._topics[kind] = arrival.topic[:100]

    def step(self, connection: Connection) -> float:
        for (name, reason), flood in self._floods.items():
            if count := flood.take(time.monotonic()):
                is_command = name in (topics.COMMAND, topics.SET)
                what = EventType.COMMAND_REFUSED if is_command else EventType.MESSAGE_REFUSED
                topic = ascii(self._topics[name, reason])[1:-1]
                detail: Detail = {"topic": topic, "count": count, "message": WHY[reason]}
                with self._desk.db.transaction():
                    log.warning("%s", self._desk.record(what, None, detail, reason).in_words())
        return math.inf
