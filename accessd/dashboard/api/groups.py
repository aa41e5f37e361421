"""Groups, with their doors and hours."""

from typing import Annotated, Any
from urllib.parse import quote, unquote

from pydantic import AfterValidator, BaseModel, Field

from accessd.admin import groups
from accessd.config.door import door_id
from accessd.config.fields import Listed
from accessd.core.errors import AccessdError
from accessd.core.hours import parse_hours
from accessd.core.roles import Permit
from accessd.dashboard.routing import TheDesk, router
from accessd.store import rights

readers, admins = router(Permit.READ_PEOPLE), router(Permit.MANAGE_SITE)
ROUTERS = (readers, admins)


class Group(BaseModel, extra="forbid"):
    hours: str = Field(examples=["Mon-Fri 08:00-18:00", "always"])
    doors: Annotated[list[Annotated[str, AfterValidator(door_id)]] | None, Listed] = Field(
        None, description="Null or `all` stands for every door."
    )


class NewGroup(Group):
    name: str


@readers.get("/groups")
def list_groups(desk: TheDesk) -> list[dict[str, Any]]:
    members = rights.member_counts(desk.db)
    return [groups.record(group, members) for group in rights.groups(desk.db)]


@admins.post("/groups", status_code=201)
def add_group(group: NewGroup, desk: TheDesk) -> dict[str, Any]:
    if groups.find(desk, group.name):
        raise AccessdError(f"The group {group.name} exists already. Change it instead.")
    return save_group(quote(group.name), group, desk)


@admins.put("/groups/{name}")
def save_group(name: str, group: Group, desk: TheDesk) -> dict[str, Any]:
    """Makes it, or replaces its hours, and its doors if they are given."""
    try:
        hours = parse_hours(group.hours)
    except ValueError as error:
        raise AccessdError(f"Cannot read the hours: {error}.") from None
    doors = (group.doors or []) if "doors" in group.model_fields_set else None
    saved = groups.save(desk, unquote(name), doors, hours)
    return groups.record(saved, rights.member_counts(desk.db))


@admins.delete("/groups/{name}", status_code=204)
def remove_group(name: str, desk: TheDesk) -> None:
    groups.remove(desk, unquote(name))
