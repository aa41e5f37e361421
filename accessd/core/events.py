"""What happened at a door. The log, MQTT and `replay` all carry this one record."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from accessd.core.people import Person


class EventType(StrEnum):
    ACCESS_GRANTED = "access.granted"
    ACCESS_DENIED = "access.denied"
    EXIT_REQUESTED = "exit.requested"
    DOOR_UNLOCKED = "door.unlocked"
    DOOR_LOCKED = "door.locked"
    ALARM_CAMERA = "alarm.camera"
    ALARM_STORAGE = "alarm.storage"
    ALARM_RIGHTS = "alarm.rights"
    ALARM_ATTEMPTS = "alarm.attempts"
    ALARM_CLEARED = "alarm.cleared"
    CAMERA_READY = "camera.ready"
    CAMERA_ENDED = "camera.ended"
    SYSTEM_STARTED = "system.started"
    SYSTEM_STOPPED = "system.stopped"
    PERSON_ENROLLED = "person.enrolled"
    PERSON_RENAMED = "person.renamed"
    PERSON_REVOKED = "person.revoked"
    PERSON_REINSTATED = "person.reinstated"
    ENGINE_TRAINED = "engine.trained"
    ENGINE_CALIBRATED = "engine.calibrated"


class Reason(StrEnum):
    # Why the door opened
    RECOGNISED = "recognised"
    EXIT_BUTTON = "exit_button"
    # Why it did not
    UNKNOWN_FACE = "unknown_face"
    NOT_LIVE = "not_live"
    REVOKED = "revoked"
    PIN_REQUIRED = "pin_required"
    LOOK_ALIKE = "look_alike"
    PAUSED = "paused"
    LEFT_EARLY = "left_early"
    TOO_LATE = "too_late"
    # Why a picture could not be judged
    NO_FACE = "no_face"
    TOO_SMALL = "too_small"
    TURNED_AWAY = "turned_away"
    TOO_DARK = "too_dark"
    TOO_BRIGHT = "too_bright"
    BLURRED = "blurred"
    UNCLEAR_FACE = "unclear_face"
    # Why a photo or a person was not enrolled
    UNREADABLE = "unreadable"
    SEVERAL_FACES = "several_faces"
    DIFFERENT_PERSON = "different_person"
    # Why the door locked
    TIME_UP = "time_up"
    STOPPING = "stopping"
    # What is wrong
    CAMERA_FAILED = "camera_failed"
    RECOGNIZER_DIED = "recognizer_died"
    RECOGNIZER_STALLED = "recognizer_stalled"
    STORAGE_FAILED = "storage_failed"
    STORAGE_SLOW = "storage_slow"
    REPEATED_FAILURES = "repeated_failures"


Detail = Mapping[str, str | float | bool | None]


@dataclass(frozen=True)
class Event:
    time: datetime
    door: str
    type: EventType
    person: Person | None = None
    reason: Reason | None = None
    # Never a name, PIN or template: only `person` may point at anyone who passed the door.
    detail: Detail = field(default_factory=dict)
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "time": self.time.isoformat(timespec="milliseconds"),
            "door": self.door,
            "type": self.type,
            "person": self.person and self.person.id,
            "name": self.person and self.person.name,
            "reason": self.reason,
            **self.detail,
        }

    def in_words(self) -> str:
        words = [self.type.value]
        if self.person:
            named = self.person.name != self.person.id
            words.append(f"{self.person.id} ({self.person.name})" if named else self.person.id)
        if self.reason:
            words.append(self.reason)
        for key, value in self.detail.items():
            words.append(str(value) if key == "message" else f"{key}={value}")
        return "  ".join(words)
