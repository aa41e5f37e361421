"""Who may pass which door, and when."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from accessd.core.clock import Moment
from accessd.core.events import Reason
from accessd.core.people import Person, Status
from accessd.core.rules import Rules
from accessd.core.schedule import Calendar, Schedule

DEFAULT_GROUP = "default"
MAX_GROUPS = 500
BARRED = {Status.REVOKED: Reason.REVOKED, Status.SUSPENDED: Reason.SUSPENDED}


class Credential(StrEnum):
    FACE = "face"
    CARD = "card"
    PIN = "pin"
    DURESS_PIN = "duress_pin"


FACE, CARD, PIN = Credential.FACE, Credential.CARD, Credential.PIN


@dataclass(frozen=True)
class Group:
    key: int
    name: str
    doors: tuple[str, ...]  # none stands for all
    hours: Schedule

    def opens(self, door_id: str) -> bool:
        return not self.doors or door_id.casefold() in map(str.casefold, self.doors)


@dataclass(frozen=True)
class Cardholder:
    """A person with their rights. In the trade they are cardholders, with a card or without."""

    person: Person
    groups: frozenset[int]
    # By the door's wall clock, with no zone. They are valid up to the second, but not at it.
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    long_unlock: bool = False
    has_face: bool = False
    digests: Mapping[Credential, str] = field(default_factory=dict, repr=False)

    @property
    def credentials(self) -> list[Credential]:
        held = {*self.digests, *([Credential.FACE] if self.has_face else [])}
        return [credential for credential in Credential if credential in held]

    def has_more_than(self, later: "Cardholder") -> bool:
        """Whether a door that missed the change might admit them wrongly."""
        since, until = later.valid_from, later.valid_until
        ends = until and (self.valid_until is None or self.valid_until > until)
        begins = since and (self.valid_from is None or self.valid_from < since)
        voided = self.digests.items() - later.digests.items()
        return bool(self.credentials and (ends or begins or voided or self.groups - later.groups))

    def has_begun(self, calendar: Calendar, wall: datetime | None) -> bool:
        if self.valid_from is None:
            return True
        return wall is not None and wall.timestamp() >= calendar.instant_s(self.valid_from)

    def has_expired(self, calendar: Calendar, wall: datetime) -> bool:
        return bool(self.valid_until and wall.timestamp() >= calendar.instant_s(self.valid_until))

    def terms(self) -> dict[str, str | bool | None]:
        return {
            "valid_from": self.valid_from.isoformat() if self.valid_from else None,
            "valid_until": self.valid_until.isoformat() if self.valid_until else None,
            "long_unlock": self.long_unlock,
        }


class Roster:
    """Everyone's rights, in memory."""

    def __init__(self) -> None:
        self.holders: dict[int, Cardholder] = {}
        # A time that a trusted clock has shown. Whatever it says now, that time has come.
        self.reached: datetime | None = None
        self._groups: dict[int, Group] = {}
        self._by_digest: dict[str, tuple[int, Credential]] = {}

    def update(self, holders: Iterable[Cardholder], groups: Iterable[Group]) -> None:
        """With those holders who have changed, and all groups."""
        self._groups = {group.key: group for group in groups}
        for holder in holders:
            key = holder.person.key
            for credential, digest in self.holders.get(key, holder).digests.items():
                if self._by_digest.get(digest) == (key, credential):  # it may have a new owner
                    del self._by_digest[digest]
            self.holders[key] = holder
            if holder.person.status is Status.ERASED:
                del self.holders[key]
            self._by_digest.update((digest, (key, kind)) for kind, digest in holder.digests.items())

    def owner(self, digest: str) -> tuple[int, Credential] | None:
        return self._by_digest.get(digest)

    def groups_of(self, holder: Cardholder) -> list[Group]:
        return [self._groups[key] for key in sorted(holder.groups) if key in self._groups]

    def refusal(self, holder: Cardholder, rules: Rules, now: Moment) -> Reason | None:
        if holder.person.status in BARRED:
            return BARRED[holder.person.status]
        schedules = [group.hours for group in self.groups_of(holder) if group.opens(rules.id)]
        if not schedules:
            return Reason.WRONG_DOOR
        if not now.trusted:
            dated = holder.valid_until or not holder.has_begun(rules.calendar, self.reached)
            timeless = not dated and any(hours.is_always for hours in schedules)
            return None if timeless else Reason.CLOCK_UNTRUSTED
        calendar = rules.calendar
        if holder.has_expired(calendar, now.wall):
            return Reason.EXPIRED
        if not holder.has_begun(calendar, now.wall):
            return Reason.NOT_YET_VALID
        if any(hours.covers(now.wall, calendar) for hours in schedules):
            return None
        on_other_days = any(hours.covers(now.wall, Calendar(calendar.zone)) for hours in schedules)
        return Reason.HOLIDAY if on_other_days else Reason.OUTSIDE_HOURS
