"""What the doors' reports add to the hub's database."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from accessd.admin import rights
from accessd.admin.desk import Desk
from accessd.core.events import Event
from accessd.core.people import Status
from accessd.hub.changes import is_forgotten
from accessd.hub.line import Line
from accessd.store import log, site, uids
from accessd.store.database import Database
from accessd.store.site import Position, Standing
from accessd.sync.messages import Entry, Report

# In JSON an event's detail stands beside these, and must not pass for them.
RESERVED = ("id", "time", "door", "type", "person", "name", "reason", "entry")
# A heartbeat alone is not worth a write to an SD card.
HEARD_SAVED = timedelta(minutes=10)


def take_in(desk: Desk, lines: Sequence[Line]) -> None:
    """In one transaction. No door is told that its events are filed until that is on disk."""
    db = desk.db
    news = [(line, line.report, _standing(db, line, line.report)) for line in lines if line.report]
    if due := [
        (ln, r, standing) for ln, r, standing in news if standing != ln.standing or r.barred
    ]:
        with db.transaction():
            for line, report, standing in due:
                if line.batch and standing.filed != line.standing.filed:
                    _file(db, line.id, line.batch.events)
                if report.lost_mark and is_forgotten(db, report.lost_mark):
                    _bar_again(desk, line.id, report.barred)
                site.save_standing(db, line.id, standing)
                site.spend_invitation(db, line.id)
    for line, _, standing in news:
        line.standing, line.batch, line.is_unfiled = standing, None, False


def _standing(db: Database, line: Line, report: Report) -> Standing:
    before, batch, now = line.standing, line.batch, datetime.now(UTC)
    return Standing(
        position=Position() if is_forgotten(db, report.position.mark) else report.position,
        # Any other batch would leave a gap. The answer tells the door where to go on from.
        filed=batch.events[-1].id if batch and batch.filed == before.filed else before.filed,
        heard=before.heard if before.heard and abs(now - before.heard) < HEARD_SAVED else now,
        profile=report.profile,
    )


def _file(db: Database, door_id: str, entries: Iterable[Entry]) -> None:
    """Once each, however often they come, and under the door that signed them."""
    for entry in entries:
        known = uids.find(db, entry.person) if entry.person else None
        detail = {key: value for key, value in entry.detail.items() if key not in RESERVED}
        person = known.person if known else None
        event = Event(entry.time, door_id, entry.type, person, entry.reason, detail, entry.id)
        # IDs are public, and one door must not keep another's event out by filing its ID first.
        if (earlier := log.find(db, entry.id)) and earlier[1].door != door_id:
            event = replace(event, id=f"{entry.id}@{door_id}")
        log.append(db, event, is_own=False)


def _bar_again(desk: Desk, door_id: str, barred: Mapping[str, Status]) -> None:
    """A backup knows of no later revocation, but the doors do. To erase is left to an admin."""
    for uid, status in barred.items():
        known = uids.find(desk.db, uid)
        if known and known.person.status in (Status.ACTIVE, Status.SUSPENDED):
            wanted = Status.SUSPENDED if status is Status.SUSPENDED else Status.REVOKED
            author = f"the door {door_id}" + ", which had erased them" * (status is Status.ERASED)
            rights.set_status(replace(desk, author=author), known.person.id, wanted)
