"""Groups: which doors their members may pass, and in which hours."""

from collections.abc import Mapping, Sequence
from typing import Any

from accessd.admin import standing
from accessd.admin.desk import Desk
from accessd.admin.doors import ALL
from accessd.core.errors import AccessdError
from accessd.core.events import EventType
from accessd.core.hours import hours_in_words
from accessd.core.people import folded, identifier, label
from accessd.core.rights import DEFAULT_GROUP, MAX_GROUPS, Cardholder, Group
from accessd.core.schedule import Schedule
from accessd.store import rights

NO_GROUP = "none"


def named(desk: Desk, name: str) -> Group:
    if group := find(desk, name := label(name, "group's name")):
        return group
    known = ", ".join(each.name for each in rights.groups(desk.db)[:20])
    raise AccessdError(
        f"No group is named {name}; there are {known}. `accessd groups set` adds one."
    )


def names_of(desk: Desk, holder: Cardholder) -> list[str]:
    return [group.name for group in rights.groups(desk.db) if group.key in holder.groups]


def record(group: Group, members: Mapping[int, int]) -> dict[str, Any]:
    terms = {"doors": group.doors or None, "hours": hours_in_words(group.hours)}
    return {"name": group.name, "members": members.get(group.key, 0), **terms}


def save(desk: Desk, name: str, doors: Sequence[str] | None, hours: Schedule | None) -> Group:
    """Makes or changes it. What is None stays as it is, and no doors, or `all`, stands for all."""
    doors = [] if ALL in map(str.lower, doors or ()) else doors
    name = identifier(name, "group's name")
    if "," in name or folded(name) == NO_GROUP:
        raise AccessdError(f"A group's name has no comma, and is not `{NO_GROUP}`. Choose another.")
    with desk.db.transaction():
        if before := find(desk, name):
            doors, hours = before.doors if doors is None else doors, hours or before.hours
        elif len(rights.groups(desk.db)) >= MAX_GROUPS:
            raise AccessdError(f"There are {MAX_GROUPS} groups already. Remove one.")
        if hours is None:
            raise AccessdError(f"The group {name} is new. Give its --hours, which may be `always`.")
        group = rights.save_group(desk.db, name, tuple(doors or ()), hours)
        if group != before:
            terms = {"doors": ",".join(group.doors) or None, "hours": hours_in_words(hours)}
            desk.record(EventType.GROUP_CHANGED, None, {"group": group.name, **terms})
    return group


def stray_doors(desk: Desk, doors: Sequence[str]) -> str | None:
    """Says so if a group's doors look mistyped."""
    known = [each.casefold() for each in standing.door_ids(desk)]
    strays = [each for each in doors if each.casefold() not in known]
    if desk.settings.is_hub:
        return f"The site has no door named {', '.join(strays)}." if strays else None
    if doors and len(strays) == len(doors):
        return f"It does not open this door, which is {desk.settings.door.id}."
    return None


def remove(desk: Desk, name: str) -> Group:
    with desk.db.transaction():
        group = named(desk, name)
        if group.name == DEFAULT_GROUP:
            raise AccessdError("New people join that group, so it stays. Its hours may be `never`.")
        if members := rights.member_counts(desk.db).get(group.key):
            raise AccessdError(
                f"{group.name} has members: {members:,}. `accessd people list` shows them, and "
                "`accessd people set ID --groups` moves each."
            )
        rights.remove_group(desk.db, group)
        desk.record(EventType.GROUP_REMOVED, None, {"group": group.name})
    return group


def find(desk: Desk, name: str) -> Group | None:
    return next((g for g in rights.groups(desk.db) if folded(g.name) == folded(name)), None)
