"""The topics, which docs/mqtt.md describes. A door and the hub each have theirs under their ID."""

from accessd.config.settings import HUB

PUBLIC = EVENT, STATE, AVAILABILITY, AUDIT = "event", "state", "availability", "audit"
ACCESS = "access"  # for Home Assistant
SET = "set"  # from it
TO_THE_HUB = JOIN, REPORT = "join", "report"
FROM_THE_HUB = WELCOME, SYNC, COMMAND = "welcome", "sync", "command"


def of(owner: str, name: str) -> str:
    return f"accessd/{owner}/{name}"


def split(topic: str) -> tuple[str, str]:
    """Its owner and its name."""
    *_, owner, name = topic.split("/")
    return owner, name


def discovery(prefix: str, door_id: str) -> str:
    return f"{prefix}/device/accessd_{door_id}/config"


def birth(prefix: str) -> str:
    return f"{prefix}/status"


PEOPLE = of(HUB, "people")
