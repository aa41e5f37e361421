"""What the envelopes hold. docs/mqtt.md describes the exchange."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, ConfigDict, Field, FiniteFloat, NaiveDatetime

from accessd.core.controller import MAX_HOLD_S
from accessd.core.events import EventType, Reason
from accessd.core.freshness import Stamp
from accessd.core.people import Status
from accessd.core.rights import Credential
from accessd.core.rules import Mode
from accessd.core.supervision import Sensor
from accessd.messaging.control import DoorCommand
from accessd.store.faces import ConsentRecord
from accessd.store.site import Form, Position

HEARTBEAT_S = 5.0
SILENT_S = 3 * HEARTBEAT_S
RESEND_S = 2.0
# Whatever an outsider can bring about by replaying is done no more often than this.
GAP_S = 0.1
# For so long after connecting, one side may not know the other's new run.
SETTLING_S = 2.0
EVENTS_AT_ONCE = 200


class Face(Form):
    consent: int  # its place among the record's consents
    photo_sha256: str
    templates: dict[str, bytes]


class Record(Form):
    """All that a door needs of one person, so that it does not depend on any earlier record."""

    uid: str
    version: int
    status: Status
    id: str
    name: str
    groups: list[str]
    valid_from: NaiveDatetime | None
    valid_until: NaiveDatetime | None
    long_unlock: bool
    digests: dict[Credential, str]
    consents: list[ConsentRecord]
    faces: list[Face]


class GroupRecord(Form):
    name: str
    doors: tuple[str, ...]
    hours: str


class EngineRecord(Form):
    eigenfaces: list[tuple[str, bytes]]
    calibrations: list[tuple[str, str, str]]


class Changes(Form):
    """They take a door from `after` to `through`. The hub itself is at `head`."""

    after: Position
    through: Position
    head: Position
    groups: list[GroupRecord]
    records: list[Record]
    engine: EngineRecord | None = None


class Call(Form):
    """Asks for a report at once."""

    kind: Literal["call"] = "call"


class Answer(Form):
    kind: Literal["answer"] = "answer"
    engine: str
    filed: str
    site_key: bytes | None = None
    changes: Changes | None = None
    unknown_mark: tuple[int, str] | None = None


class Sync(Form):
    content: Annotated[Call | Answer, Field(discriminator="kind")]


class Command(Form):
    command: DoorCommand
    for_s: float = Field(gt=0, le=MAX_HOLD_S)
    by: str


class Outcome(Form):
    of: Stamp
    error: str | None = None
    saved: bool = False


class Entry(Form):
    id: str = Field(min_length=1, max_length=100)
    time: AwareDatetime = Field(
        gt=datetime(1900, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC)
    )
    type: EventType
    person: str | None  # the uid
    reason: Reason | None
    detail: dict[str, bool | int | FiniteFloat | str | None]


class DoorStatus(Form):
    """What the hub's commands and pages rely on. One door must not break the view of the rest."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    lock: Literal["locked", "unlocked"]
    hold: Literal["hold_open", "free_entry"] | None
    relocks_in_s: float | None
    contact: Literal["open", "closed"] | None
    lockdown: bool
    lockdown_by: str | None
    mode: Mode
    simulated: bool
    camera: str
    clock_trusted: bool
    rate_holds: bool | None
    alarms: dict[EventType, Reason]
    unacknowledged: list[EventType]
    ongoing: list[EventType]
    messages: dict[EventType, str]
    sounding: bool
    active: list[Sensor]
    waiting_for: str | None
    pin_delay_s: int
    has_broker: bool
    broker_problem: str | None
    site_problem: str | None
    warnings: list[str]


class Report(Form):
    status: DoorStatus
    profile: dict[str, Any]
    position: Position
    filed: str | None  # as the hub last said; the events follow on from it
    events: list[Entry] = Field(max_length=EVENTS_AT_ONCE)
    outcome: Outcome | None
    barred: dict[str, Status]  # by uid, for a hub that has been restored
    lost_mark: tuple[int, str] | None  # which shows that it has
