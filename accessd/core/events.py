"""What happened at a door. The log, MQTT and `replay` all carry this one record."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from accessd.core.clock import Moment
from accessd.core.people import Person


class EventType(StrEnum):
    ACCESS_GRANTED = "access.granted"
    ACCESS_DENIED = "access.denied"
    EXIT_REQUESTED = "exit.requested"
    DOOR_UNLOCKED = "door.unlocked"
    DOOR_LOCKED = "door.locked"
    DOOR_OPENED = "door.opened"
    DOOR_CLOSED = "door.closed"
    DOOR_FREE_ENTRY = "door.free_entry"
    COMMAND_STATUS = "command.status"
    COMMAND_UNLOCK = "command.unlock"
    COMMAND_HOLD_OPEN = "command.hold_open"
    COMMAND_LOCKDOWN = "command.lockdown"
    COMMAND_LOCK = "command.lock"
    COMMAND_RELEASE = "command.release"
    COMMAND_ACKNOWLEDGE = "command.acknowledge"
    COMMAND_REFUSED = "command.refused"
    ALARM_FORCED = "alarm.forced"
    ALARM_HELD_OPEN = "alarm.held_open"
    ALARM_TAMPER = "alarm.tamper"
    ALARM_FIRE = "alarm.fire"
    ALARM_DURESS = "alarm.duress"
    ALARM_EXIT_STUCK = "alarm.exit_stuck"
    ALARM_ATTEMPTS = "alarm.attempts"
    ALARM_WRONG_PINS = "alarm.wrong_pins"
    ALARM_CAMERA = "alarm.camera"
    ALARM_READER = "alarm.reader"
    ALARM_INPUT = "alarm.input"
    ALARM_STORAGE = "alarm.storage"
    ALARM_RIGHTS = "alarm.rights"
    ALARM_ACKNOWLEDGED = "alarm.acknowledged"
    ALARM_CLEARED = "alarm.cleared"
    CAMERA_READY = "camera.ready"
    CAMERA_ENDED = "camera.ended"
    CAMERA_VIEWED = "camera.viewed"
    CLOCK_TRUSTED = "clock.trusted"
    CLOCK_UNTRUSTED = "clock.untrusted"
    CLOCK_CONFIRMED = "clock.confirmed"
    SETTINGS_RELOADED = "settings.reloaded"
    SETTINGS_REFUSED = "settings.refused"
    SYSTEM_STARTED = "system.started"
    SYSTEM_STOPPED = "system.stopped"
    SYSTEM_INTERRUPTED = "system.interrupted"
    PERSON_ADDED = "person.added"
    PERSON_ENROLLED = "person.enrolled"
    PERSON_RENAMED = "person.renamed"
    PERSON_CHANGED = "person.changed"
    PERSON_SUSPENDED = "person.suspended"
    PERSON_REVOKED = "person.revoked"
    PERSON_REINSTATED = "person.reinstated"
    PERSON_EXPORTED = "person.exported"
    PERSON_RESTORED = "person.restored"
    PERSON_ERASED = "person.erased"
    PERSON_UNBARRED = "person.unbarred"
    FACE_ERASED = "face.erased"
    CREDENTIAL_ISSUED = "credential.issued"
    CREDENTIAL_REMOVED = "credential.removed"
    GROUP_CHANGED = "group.changed"
    GROUP_REMOVED = "group.removed"
    ENGINE_TRAINED = "engine.trained"
    ENGINE_CALIBRATED = "engine.calibrated"
    ENGINE_CHANGED = "engine.changed"
    LOG_PURGED = "log.purged"
    BACKUP_MADE = "backup.made"
    BACKUP_RESTORED = "backup.restored"
    ACCOUNT_ADDED = "account.added"
    ACCOUNT_CHANGED = "account.changed"
    ACCOUNT_REMOVED = "account.removed"
    SIGNIN_ACCEPTED = "signin.accepted"
    SIGNIN_REFUSED = "signin.refused"
    SEARCH_MADE = "search.made"
    MESSAGE_REFUSED = "message.refused"
    SITE_FOUNDED = "site.founded"
    SITE_JOINED = "site.joined"
    SITE_LEFT = "site.left"
    SITE_DOOR_INVITED = "site.door_invited"
    SITE_DOOR_PAIRED = "site.door_paired"
    SITE_DOOR_REFUSED = "site.door_refused"
    SITE_DOOR_REMOVED = "site.door_removed"


class Reason(StrEnum):
    # Why the door unlocked
    RECOGNISED = "recognised"
    PIN = "pin"
    CARD = "card"
    TWO_FACTORS = "two_factors"
    EXIT_BUTTON = "exit_button"
    COMMAND = "command"
    HOLD_OPEN = "hold_open"
    WIRING_TEST = "wiring_test"
    # Why it did not
    UNKNOWN_FACE = "unknown_face"
    UNKNOWN_CARD = "unknown_card"
    WRONG_PIN = "wrong_pin"
    NOT_LIVE = "not_live"
    LOCKDOWN = "lockdown"
    REVOKED = "revoked"
    SUSPENDED = "suspended"
    WRONG_DOOR = "wrong_door"
    CLOCK_UNTRUSTED = "clock_untrusted"
    NOT_YET_VALID = "not_yet_valid"
    EXPIRED = "expired"
    OUTSIDE_HOURS = "outside_hours"
    HOLIDAY = "holiday"
    PIN_REQUIRED = "pin_required"
    CARD_REQUIRED = "card_required"
    FACE_REQUIRED = "face_required"
    NO_CREDENTIAL = "no_credential"
    MISMATCH = "mismatch"
    LOOK_ALIKE = "look_alike"
    PAUSED = "paused"
    PIN_DELAYED = "pin_delayed"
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
    # Why a face was erased, besides REVOKED and EXPIRED
    WITHDRAWN = "withdrawn"
    UNUSED = "unused"
    # Why the door locked
    TIME_UP = "time_up"
    CLOSED = "closed"
    RELEASED = "released"
    STOPPING = "stopping"
    # How it came to be open
    UNLOCKED = "unlocked"
    EXIT_REQUEST = "exit_request"
    HANDLE = "handle"
    REBOUND = "rebound"
    WATCH_ONLY = "watch_only"
    OPEN_AT_START = "open_at_start"
    # What is wrong
    FORCED = "forced"
    HELD_OPEN = "held_open"
    TAMPER = "tamper"
    FIRE = "fire"
    DURESS = "duress"
    STUCK = "stuck"
    REPEATED_FAILURES = "repeated_failures"
    CAMERA_FAILED = "camera_failed"
    CAMERA_DARK = "camera_dark"
    CAMERA_COVERED = "camera_covered"
    RECOGNIZER_DIED = "recognizer_died"
    RECOGNIZER_STALLED = "recognizer_stalled"
    UNPLUGGED = "unplugged"
    INPUT_FAILED = "input_failed"
    STORAGE_FAILED = "storage_failed"
    STORAGE_SLOW = "storage_slow"
    # Why a message from the broker was refused, besides EXPIRED and UNREADABLE
    FORGED = "forged"
    MISADDRESSED = "misaddressed"
    REPLAYED = "replayed"
    RETAINED = "retained"
    UNKNOWN_DOOR = "unknown_door"
    TURNED_OFF = "turned_off"
    TOO_OFTEN = "too_often"


Detail = Mapping[str, str | float | bool | None]
UNTRUSTED_CLOCK = "untrusted_clock"


@dataclass(frozen=True)
class Event:
    time: datetime
    door: str
    type: EventType
    person: Person | None = None
    reason: Reason | None = None
    # Never a name, PIN, card or template: only `person` may point at anyone who passed the door.
    detail: Detail = field(default_factory=dict)
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    @classmethod
    def at(
        cls,
        now: Moment,
        door: str,
        what: EventType,
        person: Person | None = None,
        reason: Reason | None = None,
        detail: Detail | None = None,
    ) -> "Event":
        mark = {} if now.trusted else {UNTRUSTED_CLOCK: True}
        return cls(now.wall, door, what, person, reason, {**(detail or {}), **mark})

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
            if key == "message":
                words.append(str(value))
            else:
                words.append(f"[{key}]" if value is True else f"{key}={value}")
        return "  ".join(words)
