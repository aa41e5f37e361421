"""What every camera gives."""

import math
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
    lores: NDArray[Any] | None = None  # small and grey, from a camera that makes it at no cost

    @property
    def smallest(self) -> NDArray[Any]:
        return self.image if self.lores is None else self.lores


class Camera(Protocol):
    def read(self, from_s: float = -math.inf) -> Frame | None:
        """The newest frame not yet given out, waiting for one; None once a recording has ended.

        Frames before `from_s` are passed over, as cheaply as the camera allows.
        """

    def close(self) -> None: ...
