"""The dashboard's operators, tokens and sessions. Writers expect the caller's transaction."""

from dataclasses import dataclass, field

from accessd.core.people import folded
from accessd.core.roles import Kind, Role
from accessd.store.database import Database


@dataclass(frozen=True)
class Account:
    key: int
    kind: Kind
    name: str
    role: Role
    digest: str = field(repr=False)


def everyone(db: Database) -> list[Account]:
    return _where(db, "1 ORDER BY folded_name")


def named(db: Database, name: str) -> Account | None:
    return next(iter(_where(db, "folded_name = ?", folded(name))), None)


def with_token(db: Database, digest: str) -> Account | None:
    return next(iter(_where(db, "kind = ? AND digest = ?", Kind.TOKEN, digest)), None)


def in_session(db: Database, session_id: str) -> Account | None:
    return next(
        iter(_where(db, "key = (SELECT account FROM sessions WHERE id = ?)", session_id)), None
    )


def add(db: Database, kind: Kind, name: str, role: Role, digest: str) -> Account:
    sql = "INSERT INTO accounts VALUES (NULL, ?, ?, ?, ?, ?) RETURNING key"
    return Account(
        db.run(sql, kind, name, folded(name), role, digest)[0][0], kind, name, role, digest
    )


def update(db: Database, account: Account) -> None:
    sql = "UPDATE accounts SET role = ?, digest = ? WHERE key = ?"
    db.run(sql, account.role, account.digest, account.key)


def remove(db: Database, account: Account) -> None:
    db.run("DELETE FROM accounts WHERE key = ?", account.key)


def open_session(
    db: Database, session_id: str, account: Account | None, now_s: float, ends_s: float
) -> None:
    """With no account, it is a member of staff's."""
    db.run("DELETE FROM sessions WHERE ends_s < ?", now_s)
    db.run("INSERT INTO sessions VALUES (?, ?, ?)", session_id, account and account.key, ends_s)


def is_open(db: Database, session_id: str, now_s: float) -> bool:
    return bool(db.run("SELECT 1 FROM sessions WHERE id = ? AND ends_s > ?", session_id, now_s))


def close_session(db: Database, session_id: str) -> None:
    db.run("DELETE FROM sessions WHERE id = ?", session_id)


def close_sessions(db: Database, account: Account) -> None:
    db.run("DELETE FROM sessions WHERE account = ?", account.key)


def _where(db: Database, condition: str, *parameters: object) -> list[Account]:
    rows = db.run(
        f"SELECT key, kind, name, role, digest FROM accounts WHERE {condition}", *parameters
    )
    return [
        Account(key, Kind(kind), name, Role(role), digest) for key, kind, name, role, digest in rows
    ]
