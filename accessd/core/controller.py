"""One door's decisions: things that happen go in, events and the relay's position come out."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from accessd.core.attempts import Attempts, Limit
from accessd.core.door import Door, Phase
from accessd.core.events import Detail, Event, EventType, Reason
from accessd.core.people import Person
from accessd.core.policy import Evidence, Mode, decide


@dataclass(frozen=True)
class Moment:
    monotonic_s: float  # times the lock
    wall: datetime  # only stamps events, so a clock that jumps cannot hold a door open


class Controller:
    """Call `advance` with the time, then whatever happened at that time, then `take_events`."""

    def __init__(
        self, door_id: str, unlock_s: float, mode: Mode, limit: Limit, now: Moment
    ) -> None:
        self._door_id = door_id
        self._mode = mode
        self._now = now
        self._door = Door(unlock_s)
        self._attempts = Attempts(limit)
        self._people: dict[int, Person] = {}
        self._events: list[Event] = []
        self._unlock_event_id: str | None = None
        self.alarms: dict[EventType, Reason] = {}

    @property
    def unlocked(self) -> bool:
        return self._door.phase is Phase.UNLOCKED

    @property
    def deadline_s(self) -> float:
        """When `advance` is next needed even if nothing happens."""
        return self._door.deadline_s

    def advance(self, now: Moment) -> None:
        self._now = now
        if self._door.phase is Phase.PENDING and now.monotonic_s >= self._door.deadline_s:
            self.raise_alarm(EventType.ALARM_STORAGE, Reason.STORAGE_SLOW, "The log is behind.")
        self._move(self._door.at(now.monotonic_s), Reason.TIME_UP)
        if not self._attempts.is_paused(now.monotonic_s):
            self.clear_alarm(EventType.ALARM_ATTEMPTS)

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def update_people(self, people: Iterable[Person]) -> None:
        self._people.update((person.key, person) for person in people)

    def saw(self, evidence: Evidence) -> None:
        now_s = self._now.monotonic_s
        if self._attempts.is_paused(now_s):
            # With no score: a pause must not be a free place to practise.
            detail = Evidence(Reason.PAUSED, position_s=evidence.position_s).detail()
            self._emit(EventType.ACCESS_DENIED, reason=Reason.PAUSED, detail=detail)
            return
        decision = decide(evidence, self._people, self._mode, now_s)
        outcome = EventType.ACCESS_GRANTED if decision.granted else EventType.ACCESS_DENIED
        self._emit(outcome, decision.person, decision.reason, evidence.detail())
        if decision.granted:
            self._attempts.succeeded()
            self._request_unlock(decision.person, decision.reason)
        elif evidence.failed_try and (pause_s := self._attempts.failed(now_s)):
            message = f"Face entry is paused for {pause_s:.0f} seconds."
            self.raise_alarm(EventType.ALARM_ATTEMPTS, Reason.REPEATED_FAILURES, message)

    def exit_pressed(self) -> None:
        self._emit(EventType.EXIT_REQUESTED, reason=Reason.EXIT_BUTTON)
        self._request_unlock(None, Reason.EXIT_BUTTON)

    def stored(self, events: Iterable[Event]) -> None:
        """These events, and all before them, are on disk."""
        if any(event.id == self._unlock_event_id for event in events):
            self._move(self._door.recorded(self._now.monotonic_s), Reason.TIME_UP)
        self.clear_alarm(EventType.ALARM_STORAGE)

    def raise_alarm(self, alarm: EventType, reason: Reason, message: str) -> None:
        """A fault that lasts is logged once."""
        if alarm not in self.alarms:
            self._emit(alarm, reason=reason, detail={"message": message})
        self.alarms[alarm] = reason

    def clear_alarm(self, alarm: EventType) -> None:
        if reason := self.alarms.pop(alarm, None):
            self._emit(EventType.ALARM_CLEARED, reason=reason, detail={"alarm": alarm})

    def note(self, what: EventType, detail: Detail | None = None) -> None:
        self._emit(what, detail=detail)

    def stop(self, now: Moment) -> None:
        self._now = now
        self._move(self._door.locked(), Reason.STOPPING)
        self._emit(EventType.SYSTEM_STOPPED)

    def _request_unlock(self, person: Person | None, reason: Reason) -> None:
        if self._door.phase is Phase.LOCKED:
            self._unlock_event_id = self._emit(EventType.DOOR_UNLOCKED, person, reason).id
        self._door = self._door.requested(self._now.monotonic_s)

    def _move(self, door: Door, why_locked: Reason) -> None:
        if door.phase is Phase.LOCKED and self._door.phase is not Phase.LOCKED:
            self._emit(EventType.DOOR_LOCKED, reason=why_locked)
        self._door = door

    def _emit(
        self,
        what: EventType,
        person: Person | None = None,
        reason: Reason | None = None,
        detail: Detail | None = None,
    ) -> Event:
        event = Event(self._now.wall, self._door_id, what, person, reason, detail or {})
        self._events.append(event)
        return event
