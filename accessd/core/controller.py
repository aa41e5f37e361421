"""One door's decisions: things that happen go in, events and the relay's position come out."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from accessd.core.admission import Admission
from accessd.core.alarms import Alarms
from accessd.core.clock import Moment
from accessd.core.events import Detail, Event, EventType, Reason
from accessd.core.journal import Journal
from accessd.core.keypad import Guesses
from accessd.core.lock import HOLDS, Lease, Lock
from accessd.core.policy import Decision, Evidence
from accessd.core.rights import Cardholder, Group
from accessd.core.rules import Rules
from accessd.core.supervision import Supervision

MAX_HOLD_S = 24 * 3600


@dataclass(frozen=True)
class Memory:
    """What must outlive a restart. No unlock does."""

    running: bool = False
    lockdown_by: str | None = None
    wrong_pins: int = 0
    pins_delayed: bool = False
    alarms: Mapping[EventType, Reason] = field(default_factory=dict)

    @property
    def lockdown(self) -> bool:
        return self.lockdown_by is not None


class Controller:
    """Call `advance` with the time, then whatever happened at that time, then read the journal."""

    def __init__(self, rules: Rules, now: Moment, memory: Memory) -> None:
        self.journal = journal = Journal(rules, now)
        self.lock = Lock(journal)
        self.alarms = Alarms(journal, memory.alarms)
        self.supervision = Supervision(journal, self.lock, self.alarms)
        guesses = Guesses(now.monotonic_s, memory.wrong_pins, delayed=memory.pins_delayed)
        self.admission = Admission(journal, self.lock, self.alarms, guesses)
        self.admission.lockdown_by = memory.lockdown_by
        self._running = True
        self._no_free_entry_until_s = -math.inf

    @property
    def memory(self) -> Memory:
        lockdown_by, guesses = self.admission.lockdown_by, self.admission.guesses
        delayed = guesses.is_delayed(self.journal.now_s)
        return Memory(self._running, lockdown_by, guesses.wrong, delayed, self.alarms.latched)

    @property
    def deadline_s(self) -> float:
        """When `advance` is next needed even if nothing happens."""
        return min(self.lock.deadline_s, self.supervision.deadline_s, self.admission.deadline_s)

    def advance(self, now: Moment) -> None:
        self.journal.now = now
        self.supervision.advance()  # first, while the lock still shows how it was until now
        if self.lock.waited_in_vain:
            self.alarms.start(EventType.ALARM_STORAGE, Reason.STORAGE_SLOW, "The log is behind.")
        self.lock.advance()
        self._check_free_entry()
        self.admission.advance()

    def use(self, rules: Rules) -> None:
        if rules.free_entry_hours != self.journal.rules.free_entry_hours:
            self._no_free_entry_until_s = -math.inf
        self.journal.rules, self.admission.attempts.limit = rules, rules.limit
        self._check_free_entry()

    def update_rights(
        self,
        holders: Sequence[Cardholder],
        groups: Iterable[Group],
        reached: datetime | None = None,
    ) -> None:
        self.admission.roster.update(holders, groups)
        self.admission.roster.reached = reached
        self.admission.people_changed({holder.person.key for holder in holders})

    def stored(self, events: Iterable[Event]) -> None:
        """These events, and all before them, are on disk."""
        self.lock.recorded(events)
        self.alarms.end(EventType.ALARM_STORAGE)

    def saw(self, evidence: Evidence) -> None:
        self._admit(self.admission.saw(evidence))

    def swiped(self, digest: str) -> None:
        self._admit(self.admission.swiped(digest))

    def typed(self, digest: str) -> None:
        self._admit(self.admission.typed(digest))

    def unlock(self, by: str) -> bool:
        length_s = self.journal.rules.unlock_s
        if allowed := self._may_unlock(EventType.COMMAND_UNLOCK, {"by": by}):
            self.lock.lease(Lease.ENTRY, length_s, Reason.COMMAND, detail={"by": by})
        return allowed

    def hold_open(self, by: str, length_s: float) -> bool:
        length_s = min(length_s, MAX_HOLD_S)
        if allowed := self._may_unlock(EventType.COMMAND_HOLD_OPEN, {"by": by, "for_s": length_s}):
            self.lock.lease(Lease.HOLD_OPEN, length_s, Reason.HOLD_OPEN, detail={"by": by})
        return allowed

    def lockdown(self, by: str) -> None:
        self.journal.note(EventType.COMMAND_LOCKDOWN, detail={"by": by})
        self.admission.lockdown_by = by
        self.admission.give_up(Reason.LOCKDOWN)
        self.lock.end([Lease.ENTRY, *HOLDS], Reason.LOCKDOWN)  # whoever is leaving still can

    def release(self, by: str) -> None:
        self.journal.note(EventType.COMMAND_RELEASE, detail={"by": by})
        self.admission.lockdown_by = None
        self._end_entry()

    def relock(self, by: str) -> None:
        """As `release`, but a lockdown stands."""
        self.journal.note(EventType.COMMAND_LOCK, detail={"by": by})
        self._end_entry()

    def acknowledge(self, by: str) -> None:
        self.journal.note(EventType.COMMAND_ACKNOWLEDGE, detail={"by": by})
        self.alarms.acknowledge(by)

    def stop(self, now: Moment) -> None:
        self.journal.now, self._running = now, False
        self.lock.end(Lease, Reason.STOPPING)
        self.admission.give_up()
        self.journal.note(EventType.SYSTEM_STOPPED)

    def _end_entry(self) -> None:
        # Or the next colleague would undo it.
        self._no_free_entry_until_s = self.lock.until_s.get(
            Lease.FREE_ENTRY, self._no_free_entry_until_s
        )
        self.lock.end([Lease.ENTRY, *HOLDS], Reason.RELEASED)

    def _may_unlock(self, command: EventType, detail: Detail) -> bool:
        if self.admission.lockdown_by is None:
            self.journal.note(command, detail=detail)
            return True
        detail = {"command": command.removeprefix("command."), **detail}
        self.journal.note(EventType.COMMAND_REFUSED, None, Reason.LOCKDOWN, detail)
        return False

    def _admit(self, grant: Decision | None) -> None:
        if not (grant and grant.holder):
            return
        journal, rules, person = self.journal, self.journal.rules, grant.holder.person
        length_s = rules.unlock_s
        if grant.holder.long_unlock:
            length_s = max(length_s, rules.long_unlock_s)
            self.supervision.allow_long_passage()
        self.lock.lease(Lease.ENTRY, length_s, grant.reason, person)
        begun = Lease.FREE_ENTRY in self.lock.until_s or journal.now_s < self._no_free_entry_until_s
        if not begun and (left_s := rules.free_entry_left_s(journal.now)):
            journal.note(EventType.DOOR_FREE_ENTRY, person, detail={"for_s": round(left_s)})
            self.lock.lease(Lease.FREE_ENTRY, left_s, grant.reason)

    def _check_free_entry(self) -> None:
        """The clock and the settings can bring its deadline nearer, and never put it off."""
        journal, until_s = self.journal, self.lock.until_s
        if Lease.FREE_ENTRY not in until_s:
            return
        if left_s := journal.rules.free_entry_left_s(journal.now):
            until_s[Lease.FREE_ENTRY] = min(until_s[Lease.FREE_ENTRY], journal.now_s + left_s)
        else:
            reason = Reason.TIME_UP if journal.now.trusted else Reason.CLOCK_UNTRUSTED
            self.lock.end([Lease.FREE_ENTRY], reason)
