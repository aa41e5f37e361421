"""What a check is given, and what it finds."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

from accessd.config.settings import Settings
from accessd.core.errors import AccessdError
from accessd.core.events import EventType
from accessd.messaging import systemd
from accessd.messaging.control import NotRunningError, Request, ask

# A door that gives up does so within seconds of its start.
SETTLED_S = 20


class Result(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    SKIPPED = "skipped"


OK, WARNING, FAILED, SKIPPED = Result


class Finding(NamedTuple):
    result: Result
    message: str  # of a failure, the cause and then the fix


class Fitter(Protocol):
    """Whoever stands at the door for the wiring test."""

    def tell(self, words: str) -> None: ...

    def wait(self, words: str) -> None: ...

    def ask(self, question: str) -> bool: ...


@dataclass(frozen=True)
class Door:
    """A running door holds its pins and its camera, so it is asked about them."""

    settings: Settings
    unit: Mapping[str, str]  # empty if systemd does not run it
    status: Mapping[str, Any]  # empty if it is not running
    silence: str | None  # why one that seems to be running gave no status
    picture: Path | None  # where to save what the camera sees

    @classmethod
    def of(cls, config: Path, settings: Settings, picture: Path | None) -> Self:
        status, silence = {}, None
        try:
            status = status_of(settings)
        except NotRunningError:
            pass
        except AccessdError as error:
            silence = str(error)
        return cls(
            settings,
            systemd.unit_for(config, systemd.UNITS[settings.role]),
            status,
            silence,
            picture,
        )

    def alarms(self, *kinds: EventType) -> list[Finding]:
        ongoing = self.status.get("messages", {})
        return [Finding(FAILED, ongoing[kind]) for kind in kinds if kind in ongoing]

    @property
    def keeps_restarting(self) -> bool:
        if not self.unit or self.unit["ActiveState"] in ("inactive", "failed"):
            return False
        up_s = time.monotonic() - int(self.unit["ExecMainStartTimestampMonotonic"]) / 1e6
        restarted = self.unit["NRestarts"] != "0" and (up_s < SETTLED_S or not self.status)
        return restarted or self.unit["SubState"] == "auto-restart"

    @property
    def out_of_reach(self) -> bool:
        """Whether its devices may be held by a daemon that cannot be asked."""
        starting = self.unit.get("ActiveState") == "activating"
        return bool(self.silence) or starting or self.keeps_restarting


SIMULATED = Finding(SKIPPED, "The door is simulated.")
OUT_OF_REACH = Finding(
    SKIPPED, "The service may be using it. Stop that, and check again with sudo."
)


def status_of(settings: Settings) -> dict[str, Any]:
    return ask(settings.state_dir, Request(command="status"))
