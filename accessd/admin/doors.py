"""A hub's doors: inviting and removing them."""

import base64
import hashlib
import re
import secrets
from datetime import UTC, datetime, timedelta

from accessd.admin.desk import Desk
from accessd.admin.standing import known_door
from accessd.config.door import door_id
from accessd.config.settings import HUB
from accessd.core.errors import AccessdError
from accessd.core.events import EventType
from accessd.store import site
from accessd.store.site import Door, Invitation

MAX_DOORS = 1000
ALL = "all"
INVITED_FOR = timedelta(hours=24)
CODE_BYTES, CHECK_BYTES = 16, 4


def invite(desk: Desk, name: str, username: str | None, *, again: bool = False) -> tuple[Door, str]:
    """With the code to type at it. A door that is paired stays so until the code is used."""
    _check_hub(desk)
    try:
        name = door_id(name)
    except ValueError as error:
        raise AccessdError(f"That is no door's ID: {error}.") from None
    if name.lower() in (HUB, ALL):
        raise AccessdError(f"No door of a site can be named {name}. Change its door.id.")
    if username is not None and not re.fullmatch(r"\S([^\r\n]{0,200}\S)?", username):
        raise AccessdError("That is no user name. Give --user as the door's mqtt.username has it.")
    key = secrets.token_bytes(CODE_BYTES)
    code = base64.b32encode(key + _check(key)).decode()
    invitation = Invitation(code=code, until=datetime.now(UTC) + INVITED_FOR)
    with desk.db.transaction():
        known = site.door(desk.db, name)
        if known and known.keys and known.id != name:
            raise AccessdError(
                f"There is a door named {known.id}. Spell it so, or remove it first."
            )
        if known and known.keys and not again:
            raise AccessdError(
                f"{name} is paired already. A new door needs a door.id of its own. To pair {name} "
                "anew, add --again: any other machine that runs as it then gets no revocations."
            )
        if not known and len(site.doors(desk.db)) >= MAX_DOORS:
            raise AccessdError(f"There are {MAX_DOORS:,} doors already. Remove one.")
        door = known if known and known.id == name else Door(id=name, username=name)
        door = door.model_copy(
            update={"invitation": invitation, "username": username or door.username}
        )
        site.save_door(desk.db, door)
        desk.record(EventType.SITE_DOOR_INVITED, None, {"door_id": name})
    return door, "-".join(re.findall("....", code))


def read_code(typed: str) -> str:
    code = re.sub(r"[\W_]", "", typed).upper().translate(str.maketrans("018", "OIB"))
    try:
        content = base64.b32decode(code)
    except ValueError:
        content = b""
    if content[CODE_BYTES:] != _check(content[:CODE_BYTES]):
        raise AccessdError(
            "That code is mistyped. It is the 8 groups of 4 that `accessd doors add` printed."
        )
    return code


def remove(desk: Desk, name: str) -> Door:
    with desk.db.transaction():
        known = {each.id: each for each in everyone(desk)}
        site.remove_door(desk.db, door := known[known_door(name, list(known))])
        desk.record(EventType.SITE_DOOR_REMOVED, None, {"door_id": door.id})
    return door


def everyone(desk: Desk) -> list[Door]:
    _check_hub(desk)
    return site.doors(desk.db)


def _check(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()[:CHECK_BYTES]


def _check_hub(desk: Desk) -> None:
    if not desk.settings.is_hub:
        raise AccessdError(
            "These are a door's settings. Name the hub's with -c: see docs/sites.md."
        )
