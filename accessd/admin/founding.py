"""Beginning a hub with the backup of a door, so that nobody is enrolled again."""

from accessd.admin import audit
from accessd.admin.desk import Desk
from accessd.core.events import EventType
from accessd.core.roles import Kind
from accessd.store import accounts, log, site
from accessd.store.site import Founder, Hub


def found(desk: Desk, door_id: str) -> None:
    """The desk is at a copy of the door's database.

    Every door will learn that door's key, which its PINs depend on, so the hub takes another.
    """
    db = desk.db
    # The new key would hide any tampering, so the log keeps the verdict.
    found_before = audit.verify(db)
    founder = Founder(door=door_id, revisions=site.revisions(db), last_event=log.newest_id(db))
    db.rekey()
    with db.transaction():
        site.make_a_hub(db, Hub(founder=founder))
        for account in accounts.everyone(db):
            accounts.close_sessions(db, account)
            if account.kind is Kind.TOKEN:  # hashed under the old key
                accounts.remove(db, account)
        detail = {"door_id": door_id, "head": found_before.head}
        desk.record(EventType.SITE_FOUNDED, None, {**detail, "whole": not found_before.findings})
