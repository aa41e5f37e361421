"""The hub's people, a page at a time, for a door that has got so far."""

import hmac
import secrets

from accessd.core.hours import hours_in_words
from accessd.store import engines, faces, rights, site, uids
from accessd.store.database import Database
from accessd.store.site import Position
from accessd.sync.messages import Changes, EngineRecord, Face, GroupRecord, Record

# A door applies a page in one transaction, which its own log waits behind.
PAGE_PEOPLE, PAGE_TEMPLATE_BYTES = 100, 200_000


def since(db: Database, after: Position, *, with_engine: bool = True) -> Changes:
    """Whoever has lost something comes first, and the rest only once those are all in."""
    with db.one_moment():
        head, groups = site.head(db), rights.groups(db)
        page = _Page(db, {group.key: group.name for group in groups})
        losses = page.fill(after.losses, head.losses, losses=True)
        revision = page.fill(after.people, head.people) if losses == head.losses else after.people
        engine = None
        if with_engine and after.engine < head.engine:
            eigenfaces, calibrations = engines.everything(db)
            engine = EngineRecord(eigenfaces=eigenfaces, calibrations=calibrations)
    head = head.model_copy(update={"mark": _mark(db, head)})
    return Changes(
        after=after,
        through=head.model_copy(update={"people": revision, "losses": losses}),
        head=head,
        groups=[
            GroupRecord(name=g.name, doors=g.doors, hours=hours_in_words(g.hours)) for g in groups
        ],
        records=list(page.records.values()),
        engine=engine,
    )


def is_forgotten(db: Database, mark: tuple[int, str]) -> bool:
    """Whether this hub once gave out that mark, and has since gone back to a backup from before."""
    changes, tag = mark
    is_ours = hmac.compare_digest(tag.encode(), _tag(db, changes, tag[:16]).encode())
    return is_ours and site.mark(db, changes) != tag


def _mark(db: Database, head: Position) -> tuple[int, str]:
    """On disk before any door hears of it. After a restore, revisions come round again."""
    changes = head.people + head.groups + head.engine
    if (tag := site.mark(db, changes)) is None:
        with db.transaction():
            site.add_mark(db, changes, tag := _tag(db, changes, secrets.token_hex(8)))
    return changes, tag


def _tag(db: Database, changes: int, chance: str) -> str:
    return chance + db.secret.digest(f"mark {changes} {chance!a}").hex()[:24]


class _Page:
    def __init__(self, db: Database, group_names: dict[int, str]) -> None:
        self._db, self._group_names = db, group_names
        self.records: dict[str, Record] = {}
        self._bytes = 0

    def fill(self, after: int, head: int, *, losses: bool = False) -> int:
        """The revision that it has got to."""
        for change in uids.changed(self._db, after, 2 * PAGE_PEOPLE + 1, losses=losses):
            if change.uid not in self.records:
                if len(self.records) >= PAGE_PEOPLE or self._bytes >= PAGE_TEMPLATE_BYTES:
                    return after
                self.records[change.uid] = record = self._record(change)
                self._bytes += sum(len(t) for f in record.faces for t in f.templates.values())
            after = (change.loss or 0) if losses else change.revision
        return head

    def _record(self, change: uids.Change) -> Record:
        db, person = self._db, change.person
        holder, consents = rights.holder(db, person), faces.consents(db, person)
        places = {key: place for place, key in enumerate(consents)}
        return Record(
            uid=change.uid,
            version=change.revision,
            status=person.status,
            id=person.id,
            name=person.name,
            groups=[self._group_names[key] for key in holder.groups],
            valid_from=holder.valid_from,
            valid_until=holder.valid_until,
            long_unlock=holder.long_unlock,
            digests=dict(holder.digests),
            consents=list(consents.values()),
            faces=[
                Face(
                    consent=places[consent], photo_sha256=digest, templates=faces.templates(db, key)
                )
                for key, consent, digest in faces.without_crops(db, person)
            ],
        )
