"""Who is asking: an operator or a member of staff, by a JWT in a cookie, or a program's token."""

import secrets
import time
from dataclasses import dataclass
from typing import Any

import jwt
from fastapi import Request, Response

from accessd.admin import accounts as known
from accessd.core.people import Person, Status
from accessd.core.rights import PIN, Cardholder
from accessd.core.roles import Permit, Role, permits
from accessd.store import accounts, people, rights
from accessd.store.accounts import Account
from accessd.store.database import Database

OPERATOR, STAFF = "accessd_operator", "accessd_staff"  # each a cookie's name and a JWT's audience
JWT_S = 900
RENEW_S = 60
STAFF_S = 600
# An open page renews its JWT, up to this. A wall screen must not need a password every morning.
SESSION_S = {Role.ADMIN: 12 * 3600, Role.GUARD: 7 * 86400, Role.VIEWER: 30 * 86400}


@dataclass(frozen=True)
class Caller:
    name: str = ""
    permits: frozenset[Permit] = frozenset()
    account: Account | None = None
    person: Person | None = None
    session: str | None = None
    csrf: str | None = None  # None for a token, which no other site can make a browser send
    renewed: str | None = None

    def may(self, permit: str) -> bool:
        return permit == Permit.ANYONE or permit in self.permits

    @property
    def role(self) -> Role | None:
        return self.account.role if self.account else None

    def is_unchanged(self, db: Database) -> bool:
        """Work that goes on after its request asks this as it goes."""
        return accounts.named(db, self.name) == self.account


def operator(db: Database, request: Request) -> Caller:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        bearer = known.bearer(db, token.strip())
        return (
            Caller(bearer.name, permits(bearer.kind, bearer.role), bearer) if bearer else Caller()
        )
    claims = _claims(db, request, OPERATOR)
    if not claims or not (account := accounts.in_session(db, session := claims["sid"])):
        return Caller()
    # A viewer can only watch, and a wall screen must come back by itself after an outage.
    if (left_s := claims["exp"] - time.time()) <= 0 and account.role is not Role.VIEWER:
        return Caller()
    renewed = _encoded(db, OPERATOR, JWT_S, sid=session) if left_s < JWT_S - RENEW_S else None
    allowed = permits(account.kind, account.role)
    return Caller(account.name, allowed, account, None, session, _csrf(db, session), renewed)


def staff(db: Database, request: Request) -> Caller:
    """Their session ends with their PIN, or with their right to enter."""
    if not (claims := _claims(db, request, STAFF)):
        return Caller()
    holder, session = rights.holder(db, people.get(db, int(claims["sub"]))), claims["sid"]
    if holder.person.status is not Status.ACTIVE or claims["pin"] != _pin_mark(db, holder):
        return Caller()
    allowed = frozenset({Permit.OWN_DATA})
    # Not their ID, which would stay in the log's `by` after an erasure.
    return Caller(known.STAFF_AUTHOR, allowed, None, holder.person, session, _csrf(db, session))


def begin(db: Database, who: Account | Cardholder, request: Request, response: Response) -> str:
    """Expects the caller's transaction. Returns the session's CSRF token."""
    session, now_s = secrets.token_hex(16), time.time()
    if isinstance(who, Account):
        accounts.open_session(db, session, who, now_s, now_s + SESSION_S[who.role])
        set_cookie(
            request, response, OPERATOR, _encoded(db, OPERATOR, JWT_S, sid=session), who.role
        )
    else:
        accounts.open_session(db, session, None, now_s, now_s + STAFF_S)
        claims = {"sid": session, "sub": str(who.person.key), "pin": _pin_mark(db, who)}
        set_cookie(request, response, STAFF, _encoded(db, STAFF, STAFF_S, **claims))
    return _csrf(db, session)


def end(db: Database, caller: Caller, response: Response) -> None:
    with db.transaction():
        accounts.close_session(db, caller.session or "")
    response.delete_cookie(STAFF if caller.person else OPERATOR)


def set_cookie(
    request: Request, response: Response, name: str, token: str, role: Role | None = None
) -> None:
    """It ends with the browser, unless it is a viewer's."""
    max_age = SESSION_S[role] if role is Role.VIEWER else None
    secure = request.url.scheme == "https"
    response.set_cookie(name, token, max_age, secure=secure, httponly=True, samesite="strict")


def _claims(db: Database, request: Request, name: str) -> dict[str, Any] | None:
    token = request.cookies.get(name, "")
    try:
        claims = jwt.decode(
            token,
            _key(db),
            ["HS256"],
            {"require": ["exp", "sid"], "verify_exp": name == STAFF},
            audience=name,
        )
    except jwt.InvalidTokenError:
        return None
    return claims if accounts.is_open(db, claims["sid"], time.time()) else None


def _encoded(db: Database, audience: str, for_s: int, **claims: str) -> str:
    return jwt.encode(
        {"aud": audience, "exp": int(time.time()) + for_s, **claims}, _key(db), "HS256"
    )


def _key(db: Database) -> jwt.Key:
    """The other doors of a site know the key of the door that it began with, but not this mark."""
    mark = db.secret.locked_shared_key or ""
    return jwt.Key.load(db.secret.digest(f"sessions{mark}").hex(), "HS256")


def _csrf(db: Database, session: str) -> str:
    return db.secret.digest(f"csrf {session}").hex()


def _pin_mark(db: Database, holder: Cardholder) -> str:
    return db.secret.digest(f"mark {holder.digests.get(PIN)}").hex()[:16]
