"""`operators` and `tokens`: who may use the dashboard and the API."""

import sys
from typing import TYPE_CHECKING

import click

from accessd.cli.common import config_option, json_option, note, open_desk, report
from accessd.cli.dashboard import DashboardGroup
from accessd.core.roles import ROLES, Kind, Role

if TYPE_CHECKING:
    from accessd.store.accounts import Account


@click.group(cls=DashboardGroup)
def operators() -> None:
    """Keep who can sign in to the dashboard."""


@click.group(cls=DashboardGroup)
def tokens() -> None:
    """Keep the tokens by which programs use the API."""


def _roles(kind: Kind) -> "click.Choice[str]":
    return click.Choice([role.value for role in ROLES[kind]], case_sensitive=False)


@operators.command("add")
@click.argument("name")
@click.option("--role", type=_roles(Kind.OPERATOR), required=True)
@config_option
@json_option
def add_operator(name: str, role: str, as_json: bool) -> None:
    """Add an operator.

    It asks for the password or, with no terminal, reads a line of standard input.
    """
    from accessd.admin import accounts

    _report(accounts.add_operator(open_desk(), name, Role(role), _password()), as_json)


@operators.command("set")
@click.argument("name")
@click.option("--role", type=_roles(Kind.OPERATOR))
@click.option("--password", is_flag=True, help="Ask for a new one.")
@config_option
@json_option
def set_operator(name: str, role: str | None, password: bool, as_json: bool) -> None:
    """Change an operator's role or password, and end their sessions."""
    from accessd.admin import accounts

    if not (role or password):
        raise click.UsageError("Give --role, --password or both.")
    desk, new = open_desk(), _password() if password else None
    _report(accounts.change(desk, name, Role(role) if role else None, new), as_json)


@tokens.command("add")
@click.argument("name")
@click.option("--role", type=_roles(Kind.TOKEN), required=True)
@config_option
@json_option
def add_token(name: str, role: str, as_json: bool) -> None:
    """Make a token. The role hr keeps people, and can neither read the log nor work a door."""
    from accessd.admin import accounts

    account, token = accounts.add_token(open_desk(), name, Role(role))
    report(as_json, {"name": account.name, "role": account.role, "token": token}, token)
    note("It is not kept, and cannot be shown again. Send it as `Authorization: Bearer TOKEN`.")


def _list_and_remove(group: click.Group, kind: Kind) -> None:
    @group.command("list", help=f"List the {kind}s, with their roles.")
    @config_option
    @json_option
    def list_them(as_json: bool) -> None:
        from accessd.admin import accounts

        for account in (found := accounts.of_kind(open_desk().db, kind)):
            _report(account, as_json)
        if not found:
            note(f"There are none. `accessd {kind}s add` makes one.")

    @group.command("remove", help=f"Remove the {kind} NAME, with effect at once.")
    @click.argument("name")
    @config_option
    @json_option
    def remove(name: str, as_json: bool) -> None:
        from accessd.admin import accounts

        account = accounts.remove(open_desk(), kind, name)
        report(as_json, {"name": account.name, "removed": True}, f"{account.name}: removed")


_list_and_remove(operators, Kind.OPERATOR)
_list_and_remove(tokens, Kind.TOKEN)


def _password() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline(1000).rstrip("\r\n")


def _report(account: "Account", as_json: bool) -> None:
    report(as_json, {"name": account.name, "role": account.role}, f"{account.name}: {account.role}")
