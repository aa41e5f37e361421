"""What a door keeps across a restart, besides its people and its log."""

from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from accessd.core.clock import Trust
from accessd.core.controller import Memory
from accessd.store.database import DAMAGED, Database, StoreError


@dataclass(frozen=True)
class Purged:
    time: datetime


State = Memory | Trust | Purged
S = TypeVar("S", Memory, Trust, Purged)
_NAMES = {Memory: "memory", Trust: "clock", Purged: "purged"}
_FORMS: dict[type, TypeAdapter[State]] = {kind: TypeAdapter(kind) for kind in _NAMES}


def load(db: Database, kind: type[S]) -> S | None:
    if (content := db.get(_NAMES[kind])) is None:
        return None
    try:
        state = _FORMS[kind].validate_json(content)
    except ValidationError:
        raise StoreError(f"Cannot read the door's state in {db.path}. {DAMAGED}") from None
    assert isinstance(state, kind)
    return state


def memory(db: Database) -> Memory:
    return load(db, Memory) or Memory()


def reached(db: Database) -> datetime | None:
    """The time of the last purge, which runs hourly and only by a trusted clock."""
    return last.time if (last := load(db, Purged)) else None


def save(db: Database, state: State) -> None:
    """Expects the caller's transaction."""
    db.put(_NAMES[type(state)], _FORMS[type(state)].dump_json(state).decode())
