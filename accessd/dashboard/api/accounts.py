"""Operators, and tokens for programs."""

from urllib.parse import unquote

from pydantic import BaseModel

from accessd.admin import accounts
from accessd.core.errors import AccessdError
from accessd.core.people import folded
from accessd.core.roles import Kind, Permit, Role
from accessd.dashboard.routing import TheCaller, TheDesk, router
from accessd.dashboard.sessions import Caller

admins = router(Permit.MANAGE_ACCOUNTS)
ROUTERS = (admins,)


class Named(BaseModel, from_attributes=True):
    name: str
    role: Role


class NewOperator(Named):
    password: str


class NewToken(Named):
    token: str


class Change(BaseModel, extra="forbid"):
    role: Role | None = None
    password: str | None = None


@admins.get("/operators")
def list_operators(desk: TheDesk) -> list[Named]:
    return list(map(Named.model_validate, accounts.of_kind(desk.db, Kind.OPERATOR)))


@admins.post("/operators", status_code=201)
def add_operator(new: NewOperator, desk: TheDesk) -> Named:
    return Named.model_validate(accounts.add_operator(desk, new.name, new.role, new.password))


@admins.patch("/operators/{name}")
def change_operator(name: str, change: Change, caller: TheCaller, desk: TheDesk) -> Named:
    """It ends their sessions."""
    name = _someone_else(name, caller)
    return Named.model_validate(accounts.change(desk, name, change.role, change.password))


@admins.delete("/operators/{name}", status_code=204)
def remove_operator(name: str, caller: TheCaller, desk: TheDesk) -> None:
    accounts.remove(desk, Kind.OPERATOR, _someone_else(name, caller))


@admins.get("/tokens")
def list_tokens(desk: TheDesk) -> list[Named]:
    return list(map(Named.model_validate, accounts.of_kind(desk.db, Kind.TOKEN)))


@admins.post("/tokens", status_code=201)
def add_token(new: Named, desk: TheDesk) -> NewToken:
    """The token is in this answer, and no other."""
    account, token = accounts.add_token(desk, new.name, new.role)
    return NewToken(name=account.name, role=account.role, token=token)


@admins.delete("/tokens/{name}", status_code=204)
def revoke_token(name: str, desk: TheDesk) -> None:
    accounts.remove(desk, Kind.TOKEN, unquote(name))


def _someone_else(name: str, caller: Caller) -> str:
    """So that there is always an admin left."""
    if folded(name := unquote(name)) == folded(caller.name):
        raise AccessdError("That is you. Another admin can do it.")
    return name
