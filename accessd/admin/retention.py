"""Purging the faces, events and snapshots whose time is up."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from accessd.admin import erasure
from accessd.admin.desk import Desk
from accessd.config.settings import PrivacySettings
from accessd.core.errors import AccessdError
from accessd.core.events import UNTRUSTED_CLOCK, Detail, EventType, Reason
from accessd.core.people import Status
from accessd.core.rights import Cardholder
from accessd.store import log, people, rights, site, state
from accessd.store.snapshots import Snapshots

# Further ahead than this, a stamp is from a clock that was wrong.
SLACK = timedelta(days=1)


@dataclass(frozen=True)
class Purge:
    faces: int  # people, not photos
    events: int
    snapshots: int


def purge(desk: Desk, *, tampered: bool = False) -> Purge:
    if not (now := desk.now()).trusted:
        raise AccessdError("Nothing is purged while the clock is not trusted. See `accessd clock`.")
    kept = timedelta(desk.settings.privacy.snapshot_days)
    # A paired door does not see who comes in by the others.
    faces = 0 if site.is_paired(desk.db) else _faces(desk, now.wall)
    snapshots = Snapshots(desk.settings.state_dir).remove_outside(now.wall - kept, now.wall + SLACK)
    with desk.db.transaction():
        state.save(desk.db, state.Purged(now.wall))
    erasure.finish(desk)
    return Purge(faces, _events(desk, now.wall, tampered=tampered), snapshots)


def face_ends(holder: Cardholder, active_on: date, privacy: PrivacySettings) -> tuple[date, Reason]:
    """The day on which their face goes, if nothing happens until then.

    It never counts from before their last change, so a mistyped year can be corrected in time.
    """
    grace = timedelta(privacy.leaver_face_days)
    ends = [(active_on + timedelta(privacy.unused_face_days), Reason.UNUSED)]
    if holder.person.status is Status.REVOKED:
        ends.append((active_on + grace, Reason.REVOKED))
    if holder.valid_until:
        ends.append((max(active_on, holder.valid_until.date()) + grace, Reason.EXPIRED))
    return min(ends)


def _faces(desk: Desk, now: datetime) -> int:
    db, purged = desk.db, 0

    def is_due(holder: Cardholder) -> Reason | None:
        active_on = people.active_on(db, holder.person)
        if active_on is None or active_on > (now + SLACK).date():
            with db.transaction():
                people.set_active_on(db, holder.person, active_on := now.date())
        day, reason = face_ends(holder, active_on, desk.settings.privacy)
        due = day <= now.date() and (reason is not Reason.EXPIRED or desk.has_expired(holder))
        return reason if due else None

    for holder in rights.roster(db).holders.values():
        if holder.has_face and is_due(holder):
            with db.transaction():  # again: they may just have been reinstated
                if (fresh := rights.holder(db, holder.person)).has_face and (why := is_due(fresh)):
                    purged += bool(erasure.erase_face(desk, fresh.person, why))
    return purged


def _events(desk: Desk, now: datetime, *, tampered: bool) -> int:
    """From the start, so that the chain stays whole. A doubtful time is as old as the next one."""
    db, oldest = desk.db, now - timedelta(desk.settings.privacy.event_days)
    purged = passed = 0
    for seq, event in log.all_after(db, 0):
        doubtful = UNTRUSTED_CLOCK in event.detail or event.time > now + SLACK
        if not doubtful and event.time >= oldest:
            break
        if not doubtful:
            passed = seq
    if site.is_paired(db):
        passed = min(passed, site.progress(db).filed_seq)  # the rest have yet to reach the hub
    while count := log.remove_some(db, through=passed, checked=not tampered):
        purged += count
    if purged:
        with db.transaction():
            before = oldest.isoformat(timespec="seconds")
            detail: Detail = {"events": purged, "before": before, "unchecked": tampered}
            desk.record(EventType.LOG_PURGED, None, detail)
    return purged
