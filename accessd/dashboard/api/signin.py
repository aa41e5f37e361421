"""Operators signing in and out."""

from fastapi import HTTPException, Request, Response
from pydantic import BaseModel, Field

from accessd.admin import accounts
from accessd.admin.desk import Desk
from accessd.core.events import EventType
from accessd.core.people import folded
from accessd.core.roles import Permit
from accessd.dashboard import sessions
from accessd.dashboard.routing import TheCaller, TheDesk, TheSite, router
from accessd.dashboard.site import Site
from accessd.store.accounts import Account

WRONG = "That name or password is wrong."

anyone, operators = router(Permit.ANYONE), router(Permit.OWN_PASSWORD)
ROUTERS = (anyone, operators)


class Login(BaseModel):
    name: str = Field(max_length=200)
    password: str = Field(max_length=1000)


class Session(BaseModel):
    csrf_token: str = Field(description="Send it as X-CSRF-Token with each change.")


class NewPassword(BaseModel):
    current: str
    password: str


@anyone.post("/session")
def sign_in(
    login: Login, request: Request, response: Response, site: TheSite, desk: TheDesk
) -> Session:
    """Sets the session's cookie. A program should use a token instead."""
    account = _verified(site, desk, request, login.name, login.password)
    with desk.db.transaction():
        if accounts.operator(desk.db, login.name) != account:  # while the password was checked
            raise HTTPException(401, WRONG)
        detail = {"account": account.name, "address": address_of(request)}
        desk.record(EventType.SIGNIN_ACCEPTED, None, detail)
        return Session(csrf_token=sessions.begin(desk.db, account, request, response))


@operators.delete("/session", status_code=204)
def sign_out(response: Response, caller: TheCaller, desk: TheDesk) -> None:
    sessions.end(desk.db, caller, response)


@operators.put("/session/password", status_code=204)
def change_own_password(
    new: NewPassword, request: Request, site: TheSite, caller: TheCaller, desk: TheDesk
) -> None:
    """It ends all of their sessions."""
    _verified(site, desk, request, caller.name, new.current, status=403)
    accounts.change(desk, caller.name, None, new.password)


def address_of(request: Request) -> str:
    return request.client.host.removeprefix("::ffff:")[:60] if request.client else ""


def _verified(
    site: Site, desk: Desk, request: Request, name: str, password: str, status: int = 401
) -> Account:
    address, key = address_of(request), f"operator {folded(name)}"
    with site.throttle.turn(address):
        site.throttle.check(key)
        account = accounts.operator(desk.db, name)
        if accounts.is_password(account, password) and account:
            site.throttle.succeeded(key)
            return account
        site.throttle.failed(address, key)
    with desk.db.transaction():  # never what was typed: people put passwords in the wrong field
        detail = {"account": account.name if account else "An unknown name", "address": address}
        desk.record(EventType.SIGNIN_REFUSED, None, detail)
    raise HTTPException(status, WRONG)
