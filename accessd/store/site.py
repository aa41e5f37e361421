"""What a paired door and a hub remember of their site. Writers expect a transaction."""

from datetime import datetime
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from accessd.config.settings import HUB
from accessd.store import engines, people, rights
from accessd.store.database import DAMAGED, Database, StoreError

_MEMBERSHIP, _PROGRESS, _DOORS_MARK = "membership", "progress", "doors_revision"
_DOOR = "id, username, invitation, keys, standing"


class Form(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


F = TypeVar("F", bound=Form)
Revision = Annotated[int, Field(ge=0, lt=2**63)]  # as SQLite takes them


class Position(Form):
    """How far a door has got through its hub's changes."""

    people: Revision = 0  # it has everyone as of this revision
    losses: Revision = 0  # and, up to this one, everyone who has lost something
    groups: Revision = 0
    engine: Revision = 0
    mark: tuple[int, str] = (0, "")  # the newest state of the hub that it has heard of

    def lacks(self, other: "Position") -> bool:
        return any(getattr(self, n) < getattr(other, n) for n in ("people", "groups", "engine"))


class Membership(Form):
    door: str
    signing_key: bytes
    hub_key: bytes  # public
    link_key: bytes  # between this door and the hub


class Progress(Form):
    position: Position = Position()
    joined_seq: int = 0  # the events after it are the hub's to have
    filed_seq: int = 0  # the events after it are the hub's outbox
    has_strays: bool = True  # it may hold people whom the hub does not know
    lost_mark: tuple[int, str] | None = None  # one that its hub has forgotten, in a restore


class Founder(Form):
    """The door whose backup the hub began with."""

    door: str
    revisions: tuple[int, int]  # of its people and its groups
    last_event: str


class Hub(Form):
    founder: Founder | None = None


class Invitation(Form):
    code: str
    until: datetime
    used_by: bytes | None = None  # a door's public key


class DoorKeys(Form):
    public_key: bytes
    link_key: bytes


class Standing(Form):
    position: Position = Position()
    filed: str = ""  # the ID of the last of its events in the hub's log
    heard: datetime | None = None
    profile: dict[str, Any] = {}


class Door(Form):
    id: str
    username: str
    invitation: Invitation | None = None
    keys: DoorKeys | None = None
    standing: Standing = Standing()


def head(db: Database) -> Position:
    revision, groups = revisions(db)
    return Position(
        people=revision, losses=revision, groups=groups, engine=engines.revision(db) or 0
    )


def revisions(db: Database) -> tuple[int, int]:
    """Of its people and its groups."""
    return people.revision(db), rights.groups_revision(db)


def is_paired(db: Database) -> bool:
    return db.get(_MEMBERSHIP) is not None


def membership_mark(db: Database) -> str:
    """Cheap to read, and new with each pairing."""
    return db.get(_MEMBERSHIP) or ""


def membership(db: Database) -> Membership | None:
    return _unlocked(db, Membership, db.get(_MEMBERSHIP))


def save_membership(db: Database, new: Membership | None) -> None:
    db.put(_MEMBERSHIP, _locked(db, new))


def progress(db: Database) -> Progress:
    return _parsed(db, Progress, db.get(_PROGRESS) or "{}")


def save_progress(db: Database, new: Progress) -> None:
    db.put(_PROGRESS, new.model_dump_json())


def hub(db: Database) -> Hub | None:
    return _parsed(db, Hub, content) if (content := db.get(HUB)) else None


def make_a_hub(db: Database, new: Hub) -> None:
    """Of a door's database."""
    for name in (_MEMBERSHIP, _PROGRESS, "memory", "clock"):
        db.put(name, None)
    db.run("DELETE FROM outbox")
    db.put(HUB, new.model_dump_json())


def doors(db: Database) -> list[Door]:
    return [_door(db, row) for row in db.run(f"SELECT {_DOOR} FROM doors ORDER BY id")]


def door(db: Database, door_id: str) -> Door | None:
    rows = db.run(f"SELECT {_DOOR} FROM doors WHERE id = ?", door_id)
    return _door(db, rows[0]) if rows else None


def standings(db: Database) -> dict[str, Standing]:
    """Of the doors that are paired."""
    rows = db.run("SELECT id, standing FROM doors WHERE keys IS NOT NULL ORDER BY id")
    return {door_id: _parsed(db, Standing, standing) for door_id, standing in rows}


def doors_mark(db: Database) -> int:
    """New whenever a door is invited, paired or removed."""
    return int(db.get(_DOORS_MARK) or 0)


def save_door(db: Database, door: Door) -> None:
    code_is_used = bool(door.invitation and door.invitation.used_by)
    db.run(
        f"INSERT OR REPLACE INTO doors ({_DOOR}, code_is_used) VALUES (?, ?, ?, ?, ?, ?)",
        *(door.id, door.username, _locked(db, door.invitation), _locked(db, door.keys)),
        *(door.standing.model_dump_json(), code_is_used),
    )
    db.put(_DOORS_MARK, str(doors_mark(db) + 1))


def save_standing(db: Database, door_id: str, standing: Standing) -> None:
    db.run("UPDATE doors SET standing = ? WHERE id = ?", standing.model_dump_json(), door_id)


def spend_invitation(db: Database, door_id: str) -> None:
    """Not as soon as the code is used: the answer to that may have been lost."""
    db.run("UPDATE doors SET invitation = NULL WHERE id = ? AND code_is_used", door_id)


def remove_door(db: Database, door: Door) -> None:
    db.run("DELETE FROM doors WHERE id = ?", door.id)
    db.put(_DOORS_MARK, str(doors_mark(db) + 1))


def mark(db: Database, changes: int) -> str | None:
    rows = db.run("SELECT tag FROM marks WHERE changes = ?", changes)
    return rows[0][0] if rows else None


def add_mark(db: Database, changes: int, tag: str) -> None:
    db.run("INSERT INTO marks VALUES (?, ?)", changes, tag)


def losses_after(db: Database, position: Position) -> int:
    """The people who have lost something that a door there still grants."""
    sql = "SELECT count(*) FROM people WHERE loss > ?"
    return int(db.run(sql, position.losses)[0][0])


def last_loss(db: Database, person_key: int) -> int:
    return int(db.run("SELECT coalesce(loss, 0) FROM people WHERE key = ?", person_key)[0][0])


def _door(db: Database, row: Any) -> Door:
    door_id, username, invitation, keys, standing = row
    return Door(
        id=door_id,
        username=username,
        invitation=_unlocked(db, Invitation, invitation),
        keys=_unlocked(db, DoorKeys, keys),
        standing=_parsed(db, Standing, standing),
    )


def _locked(db: Database, form: Form | None) -> str | None:
    return db.secret.lock(form.model_dump_json().encode()) if form else None


def _unlocked(db: Database, kind: type[F], locked: str | None) -> F | None:
    try:
        return kind.model_validate_json(db.secret.unlock(locked)) if locked else None
    except ValueError:
        raise _damaged(db) from None


def _parsed(db: Database, kind: type[F], content: str) -> F:
    try:
        return kind.model_validate_json(content)
    except ValueError:
        raise _damaged(db) from None


def _damaged(db: Database) -> StoreError:
    return StoreError(f"Cannot read the site's state in {db.path}. {DAMAGED}")
