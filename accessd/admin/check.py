"""`check`: what the door would decide for someone, and why, in words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import combinations
from zoneinfo import ZoneInfo

from accessd.admin import standing
from accessd.admin.desk import Desk
from accessd.admin.standing import Profile
from accessd.admin.times import time_in_words, validity_in_words
from accessd.core.clock import Moment
from accessd.core.events import Reason
from accessd.core.hours import hours_in_words
from accessd.core.people import Person
from accessd.core.policy import Claim, Verdict, decide
from accessd.core.rights import CARD, FACE, PIN, Cardholder, Credential, Roster
from accessd.core.rules import Mode, Rules
from accessd.store import rights

NAMES = {FACE: "face", CARD: "card", PIN: "PIN", Credential.DURESS_PIN: "duress PIN"}
BECAUSE = {
    Reason.LOCKDOWN: "the door is in lockdown until `accessd door release`",
    Reason.REVOKED: "they are revoked",
    Reason.SUSPENDED: "they are suspended",
    Reason.WRONG_DOOR: "they are in no group that opens this door",
    Reason.CLOCK_UNTRUSTED: "their rights depend on the time, and the clock is not trusted",
    Reason.NOT_YET_VALID: "they are not valid yet",
    Reason.EXPIRED: "their validity has ended",
    Reason.OUTSIDE_HOURS: "that is outside their groups' hours",
    Reason.HOLIDAY: "their groups' hours do not cover holidays",
    Reason.NO_CREDENTIAL: "they have no face, card or PIN that this door can read",
    Reason.FACE_REQUIRED: "the door also asks for their face then, and cannot use it",
    Reason.PIN_REQUIRED: "the door also asks for a PIN then, and they have none that it can read",
    Reason.CARD_REQUIRED: "the door also asks for a card then, and they have none that it can read",
    Reason.WATCH_ONLY: "their face would be granted, but the door only watches",
}


@dataclass(frozen=True)
class Finding:
    person: Person
    door: str
    time: datetime
    reason: Reason | None  # why not, if they may not enter
    ways: list[tuple[Credential, ...]]
    lines: list[str]
    verdict: str  # how the first line ends, for a page that shows who and where by itself
    is_behind: bool  # the door has yet to confirm what they have lost, so this is not so yet


def check(
    desk: Desk, person_id: str, at: datetime | None, door: str | None = None
) -> list[Finding]:
    """One for each door. A given time counts as read from a trusted clock."""
    person = desk.person(person_id)
    behind, profiles = standing.lacking(desk, person), standing.profiles(desk, door)
    return [_at_one(desk, person, at, each, is_behind=each.door.id in behind) for each in profiles]


def _at_one(
    desk: Desk, person: Person, at: datetime | None, profile: Profile, *, is_behind: bool
) -> Finding:
    """The door's own policy decides."""
    calendar = profile.calendar.model_copy(update={"time_zone": _zone(desk, profile)})
    rules, present = profile.door.rules(calendar), desk.now()
    if profile.clock_trusted is not None:
        present = replace(present, trusted=profile.clock_trusted)
    now = replace(present, wall=at, trusted=True) if at else present
    roster, lockdown = rights.roster(desk.db, person), profile.lockdown
    holder, local = roster.holders[person.key], now.wall.astimezone(rules.calendar.zone)

    def verdict(shown: tuple[Credential, ...]) -> tuple[Verdict, Reason]:
        claim = Claim(frozenset({person.key}), frozenset(shown), now.monotonic_s)
        decision = decide(claim, roster, rules, now, lockdown=lockdown)
        return decision.verdict, decision.reason

    site_engine = desk.settings.recognition.engine_name() if profile.engine else ""
    engine_problem = standing.engine_problem(rules.id, profile.engine, site_engine)
    usable = _usable(profile, holder, takes_faces=not engine_problem)
    enough = 1 if rules.mode_at(now) is Mode.ANY else 2
    granted = [way for way in combinations(usable, enough) if verdict(way)[0] is Verdict.GRANTED]
    ways = [way for way in granted if not (rules.watch_only and FACE in way)]
    who = person.id if person.name == person.id else f"{person.id} ({person.name})"
    where = f"{rules.id} on {time_in_words(local)} ({rules.calendar.zone})"
    reason = None
    if ways:
        means = ", or ".join(" and ".join(NAMES[each] for each in way) for way in ways)
        ending = f", with {means}."
    else:
        outcome, reason = verdict(usable or (FACE,))
        reason = reason if usable or outcome is Verdict.DENIED else Reason.NO_CREDENTIAL
        reason = Reason.WATCH_ONLY if granted else reason
        ending = f": {BECAUSE[reason]}."
    headline = f"{who} may {'not ' if reason else ''}enter {where}{ending}"
    lines = [headline, *_rights(holder, roster, rules, now), *_door(rules, now)]
    if is_behind:
        lines[0] = f"NOT YET in force at {rules.id}, where {who} may still get in as before."
        lines.insert(1, f"Once it hears from the hub: {headline}")
    if engine_problem:
        lines.append(engine_problem)
    if not present.trusted and roster.refusal(holder, rules, present) is Reason.CLOCK_UNTRUSTED:
        lines.append("Until the door's clock is trusted they are refused. See `accessd clock`.")
    return Finding(person, rules.id, local, reason, ways, lines, ending, is_behind)


def _zone(desk: Desk, profile: Profile) -> str | None:
    """The one that the door runs in or, if that has no name here, this machine's."""
    try:
        return ZoneInfo(profile.zone).key
    except (KeyError, ValueError, OSError):
        return desk.settings.calendar.time_zone


def _usable(profile: Profile, holder: Cardholder, *, takes_faces: bool) -> tuple[Credential, ...]:
    readable = {FACE: takes_faces, CARD: profile.takes_cards, PIN: profile.takes_pins}
    return tuple(each for each in holder.credentials if readable.get(each))


def _rights(holder: Cardholder, roster: Roster, rules: Rules, now: Moment) -> Iterator[str]:
    yield f"They have: {', '.join(NAMES[each] for each in holder.credentials) or 'no credential'}."
    if validity := validity_in_words(holder):
        yield f"They are valid {validity}."
    for group in roster.groups_of(holder):
        if not group.opens(rules.id):
            yield f"The group {group.name} opens only {', '.join(group.doors)}."
            continue
        words = f"The group {group.name} opens this door {hours_in_words(group.hours)}"
        if now.trusted and not group.hours.is_always:
            words += ": " + ("" if group.hours.covers(now.wall, rules.calendar) else "not ")
            words += "at that time"
        yield f"{words}."
    if holder.long_unlock:
        yield f"The door unlocks for {max(rules.long_unlock_s, rules.unlock_s):g} seconds for them."


def _door(rules: Rules, now: Moment) -> Iterator[str]:
    today = now.wall.astimezone(rules.calendar.zone).date()
    for day in (today - timedelta(days=1), today):  # a night's hours are the evening's
        if now.trusted and (holiday := rules.calendar.holidays.get(day)):
            yield f"{day:%A} is {holiday}, so only hours for `holidays` begin on it."
    if rules.mode_at(now) is not Mode.ANY:
        yield "The door asks for a face and a PIN or card; with no face enrolled, a card and a PIN."
    if rules.free_entry_left_s(now):
        yield "It is free-entry time: the door stays unlocked once someone has been admitted."
    if rules.watch_only:
        yield "The door only watches: a face is logged, and unlocks nothing."
