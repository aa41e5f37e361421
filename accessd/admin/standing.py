"""How each door of a site stands: its rules, and which of the hub's changes it lacks."""

import time
from typing import Any, Self

from pydantic import ValidationError

from accessd.admin.desk import Desk
from accessd.config.door import CalendarSettings, DoorSettings
from accessd.config.settings import Settings
from accessd.core.errors import AccessdError, NotFoundError
from accessd.core.people import Person
from accessd.messaging import control
from accessd.store import site, state
from accessd.store.database import Database
from accessd.store.site import Form

CONFIRM_WAIT_S = 1.5
HUB_DOWN = "The hub is not running, so no change reaches a door and no event comes in."
NO_BROKER = (
    "The door runs with no broker, so it hears of no revocation. With mqtt.host in its settings, "
    "reload or restart it."
)


class Profile(Form):
    """What decides, besides their rights, who may enter at a door."""

    lockdown: bool
    clock_trusted: bool | None = None  # at a hub
    engine: str
    zone: str
    door: DoorSettings
    calendar: CalendarSettings
    takes_pins: bool
    takes_cards: bool

    @classmethod
    def of(cls, settings: Settings, *, lockdown: bool = False, engine: str = "") -> Self:
        return cls(
            lockdown=lockdown,
            engine=engine,
            zone=str(settings.calendar.zone),
            door=settings.door,
            calendar=settings.calendar,
            takes_pins=settings.hardware.takes_pins,
            takes_cards=settings.hardware.takes_cards,
        )


def door_ids(desk: Desk) -> list[str]:
    return list(site.standings(desk.db)) if desk.settings.is_hub else [desk.settings.door.id]


def known_door(name: str, ids: list[str]) -> str:
    if found := next((each for each in ids if each.lower() == name.lower()), None):
        return found
    hint = f"This one is {ids[0]}." if len(ids) == 1 else "`accessd doors list` shows them."
    raise NotFoundError(f"No door has the ID {name}. {hint}")


def profiles(desk: Desk, name: str | None = None) -> list[Profile]:
    """A door's own or, at a hub, each door's as it last reported it."""
    name = name and known_door(name, door_ids(desk))
    if not desk.settings.is_hub:
        return [Profile.of(desk.settings, lockdown=state.memory(desk.db).lockdown)]
    found = []
    for door_id, standing in site.standings(desk.db).items():
        try:
            found += [Profile.model_validate(standing.profile)] if name in (None, door_id) else []
        except ValidationError:
            if name:
                raise AccessdError(
                    f"The hub has yet to hear of {name}'s settings. Start that door."
                ) from None
    return found


def engine_problem(name: str, its_engine: object, site_engine: str) -> str | None:
    if its_engine == site_engine:
        return None
    return (
        f"The door {name} has the engine {its_engine} and the site has {site_engine}, so it cannot "
        "use the site's faces. Give it the hub's recognition.engine and recognition.embedder."
    )


def overview(db: Database) -> list[dict[str, Any]]:
    """What a hub's database says of each paired door, as if none were answering."""
    head = site.head(db)
    return [
        {
            "door": door_id,
            "online": False,
            "unacknowledged": [],
            "last_heard": standing.heard and standing.heard.isoformat(timespec="seconds"),
            "lacks_revocations": site.losses_after(db, standing.position),
            "in_step": not standing.position.lacks(head),
        }
        for door_id, standing in site.standings(db).items()
    ]


def statuses(
    settings: Settings, wait_s: float = control.ANSWER_WAIT_S
) -> tuple[list[dict[str, Any]], str | None]:
    """Each door as the running hub sees it, and what is wrong with the hub itself."""
    try:
        answer = control.ask(settings.state_dir, control.Request(command="watch"), wait_s)
    except AccessdError:
        with Database.of(settings) as db:
            return overview(db), HUB_DOWN
    doors, problem = answer["doors"], answer["broker_problem"]
    return doors, problem and f"The hub has trouble with its broker: {problem.rstrip('.')}."


def lacking(desk: Desk, person: Person, wait_s: float = 0) -> list[str]:
    """The doors that have not confirmed the last thing which that person lost."""
    loss, deadline_s = site.last_loss(desk.db, person.key), time.monotonic() + wait_s
    while True:
        behind = [name for name, s in site.standings(desk.db).items() if s.position.losses < loss]
        if not behind or time.monotonic() >= deadline_s:
            return behind
        time.sleep(0.02)
