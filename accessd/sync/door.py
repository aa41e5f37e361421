"""What messages from the broker can do to a running door."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from accessd.messaging.control import Request


@dataclass
class RunningDoor:
    obey: Callable[[Request, str], bool]  # given whose it is; says whether it is on disk
    read_rights: Callable[[], None]  # returns once those on disk are in force
    status: Mapping[str, object] = field(default_factory=dict)  # empty until its loop has run
