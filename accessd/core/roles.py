"""Who may do what in the dashboard."""

from enum import StrEnum


class Permit(StrEnum):
    ANYONE = "anyone"
    OWN_DATA = "own_data"  # staff, signed in by face and PIN
    OWN_PASSWORD = "own_password"
    WATCH = "watch"
    OPERATE = "operate"  # also to see the camera and its snapshots
    READ_PEOPLE = "read_people"
    MANAGE_PEOPLE = "manage_people"
    MANAGE_SITE = "manage_site"  # groups, the clock, investigations, and all of a person's data
    MANAGE_ACCOUNTS = "manage_accounts"


class Role(StrEnum):
    VIEWER = "viewer"
    GUARD = "guard"
    HR = "hr"
    ADMIN = "admin"


class Kind(StrEnum):
    OPERATOR = "operator"
    TOKEN = "token"


ROLES = {Kind.OPERATOR: (Role.VIEWER, Role.GUARD, Role.ADMIN), Kind.TOKEN: tuple(Role)}
_PERMITS = {
    Role.VIEWER: {Permit.WATCH},
    Role.GUARD: {Permit.WATCH, Permit.OPERATE, Permit.READ_PEOPLE},
    Role.HR: {Permit.READ_PEOPLE, Permit.MANAGE_PEOPLE},
    Role.ADMIN: set(Permit) - {Permit.OWN_DATA},
}


def permits(kind: Kind, role: Role) -> frozenset[Permit]:
    """A token makes no account, or revoking it would not end what it can do."""
    if kind is Kind.TOKEN:
        return frozenset(_PERMITS[role] - {Permit.MANAGE_ACCOUNTS, Permit.OWN_PASSWORD})
    return frozenset(_PERMITS[role] | {Permit.OWN_PASSWORD})
