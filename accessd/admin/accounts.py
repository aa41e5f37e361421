"""Making and removing the dashboard's operators and tokens."""

import functools
import secrets
import unicodedata
from dataclasses import replace

import argon2

from accessd.admin.desk import Desk
from accessd.core.errors import AccessdError, NotFoundError
from accessd.core.events import Detail, EventType
from accessd.core.people import folded, identifier, label
from accessd.core.roles import ROLES, Kind, Role
from accessd.store import accounts
from accessd.store.accounts import Account
from accessd.store.database import Database

PASSWORD_CHARS = range(12, 257)
MAX_ACCOUNTS = 200
STAFF_AUTHOR = "themselves"
_HASHER = argon2.PasswordHasher()


def add_operator(desk: Desk, name: str, role: Role, password: str) -> Account:
    return _add(desk, Kind.OPERATOR, name, role, _hashed(password, name))


def add_token(desk: Desk, name: str, role: Role) -> tuple[Account, str]:
    token = f"accessd_{secrets.token_urlsafe(32)}"
    return _add(desk, Kind.TOKEN, name, role, _token_digest(desk.db, token)), token


def change(desk: Desk, name: str, role: Role | None, password: str | None) -> Account:
    """It ends the operator's sessions."""
    digest = None if password is None else _hashed(password, name)
    with desk.db.transaction():
        before = _named(desk, Kind.OPERATOR, name)
        after = replace(before, role=role or before.role, digest=digest or before.digest)
        _check_role(after.kind, after.role)
        if after != before:
            accounts.update(desk.db, after)
            accounts.close_sessions(desk.db, after)
            desk.record(
                EventType.ACCOUNT_CHANGED, None, {**_detail(after), "password": bool(digest)}
            )
    return after


def remove(desk: Desk, kind: Kind, name: str) -> Account:
    with desk.db.transaction():
        accounts.remove(desk.db, account := _named(desk, kind, name))
        desk.record(EventType.ACCOUNT_REMOVED, None, _detail(account))
    return account


def of_kind(db: Database, kind: Kind) -> list[Account]:
    return [each for each in accounts.everyone(db) if each.kind is kind]


def operator(db: Database, name: str) -> Account | None:
    account = accounts.named(db, name)
    return account if account and account.kind is Kind.OPERATOR else None


def is_password(account: Account | None, password: str) -> bool:
    """It takes as long with no account, so that nobody learns which names exist."""
    try:
        return _HASHER.verify(account.digest if account else _decoy(), _typed(password))
    except (argon2.exceptions.VerificationError, argon2.exceptions.InvalidHashError):
        return False


def bearer(db: Database, token: str) -> Account | None:
    return accounts.with_token(db, _token_digest(db, token))


def _add(desk: Desk, kind: Kind, name: str, role: Role, digest: str) -> Account:
    if folded(name := identifier(name, "name")) == STAFF_AUTHOR:
        raise AccessdError("The log uses that name for what staff do themselves. Choose another.")
    _check_role(kind, role)
    with desk.db.transaction():
        if known := accounts.named(desk.db, name):
            raise AccessdError(
                f"The {known.kind} {known.name} exists already. Choose another name."
            )
        if len(accounts.everyone(desk.db)) >= MAX_ACCOUNTS:
            raise AccessdError(f"There are {MAX_ACCOUNTS} operators and tokens. Remove one.")
        account = accounts.add(desk.db, kind, name, role, digest)
        desk.record(EventType.ACCOUNT_ADDED, None, _detail(account))
    return account


def _named(desk: Desk, kind: Kind, name: str) -> Account:
    account = accounts.named(desk.db, label(name, "name"))
    if account is None or account.kind is not kind:
        raise NotFoundError(f"No {kind} is named {name}. `accessd {kind}s list` shows them.")
    return account


def _check_role(kind: Kind, role: Role) -> None:
    if role not in ROLES[kind]:
        raise AccessdError(f"An {kind}'s role is one of {', '.join(ROLES[kind])}.")


def _detail(account: Account) -> Detail:
    return {"account": account.name, "kind": account.kind, "role": account.role}


def _hashed(password: str, name: str) -> str:
    if (
        len(password) not in PASSWORD_CHARS
        or len(set(password)) < 5
        or folded(password) == folded(name)
    ):
        raise AccessdError(
            f"A password has {PASSWORD_CHARS[0]} to {PASSWORD_CHARS[-1]} characters, and is "
            "neither the name nor a repetition. Use four random words."
        )
    return _HASHER.hash(_typed(password))


def _typed(password: str) -> bytes:
    return unicodedata.normalize("NFC", password).encode(errors="replace")


@functools.cache
def _decoy() -> str:
    return _HASHER.hash(secrets.token_bytes())


def _token_digest(db: Database, token: str) -> str:
    return db.secret.digest(f"token {token}").hex()
