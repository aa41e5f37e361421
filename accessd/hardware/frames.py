"""What every camera gives."""

from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray

from accessd.core.errors import AccessdError

# A live camera that gives no frame for this long has failed.
STALL_S = 3.0


class CameraError(AccessdError):
    pass


@dataclass(frozen=True, eq=False)
class Frame:
    image: NDArray[Any]  # BGR
    time_s: float  # monotonic; a replay's own clock
    position_s: float | None = None  # in a recording


class Camera(Protocol):
    def read(self) -> Frame | None:
        """The newest frame not yet given out, waiting for one; None once a recording has ended."""

    def close(self) -> None: ...
