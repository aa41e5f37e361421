"""Pictures of denials and alarms: a file each, named by its event's time and ID."""

import bisect
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from accessd.core.events import Event
from accessd.store.files import make_state_dir, open_shared

STAMP = "%Y%m%dT%H%M%SZ"


class Snapshots:
    """Files and not rows, so that they stay out of backups and a deleted one leaves no trace."""

    def __init__(self, state_dir: Path) -> None:
        self._folder = state_dir / "snapshots"

    def path(self, event: Event) -> Path:
        return self._folder / f"{event.time.astimezone(UTC):{STAMP}}-{event.id}.jpg"

    def add(self, event: Event, jpeg: bytes, max_bytes: float) -> None:
        """The oldest make room."""
        if not self._folder.exists():
            make_state_dir(self._folder)
        room = max_bytes - len(jpeg)
        for file in reversed(self._files()):
            if (room := room - file.stat().st_size) < 0:
                file.unlink(missing_ok=True)
        if len(jpeg) <= max_bytes:
            with open_shared(self.path(event)) as new:
                new.write(jpeg)

    def remove_outside(self, earliest: datetime, latest: datetime) -> int:
        return _removed(file for file in self._files() if not earliest <= _time(file) <= latest)

    def remove_near(self, times: Iterable[datetime], within: timedelta) -> int:
        ordered = sorted(times)

        def is_near(time: datetime) -> bool:
            first = bisect.bisect_left(ordered, time - within)
            return first < bisect.bisect_right(ordered, time + within)

        return _removed(file for file in self._files() if is_near(_time(file)))

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{'[0-9]' * 8}T{'[0-9]' * 6}Z-*.jpg"))


def _time(file: Path) -> datetime:
    return datetime.fromisoformat(file.name.partition("-")[0])


def _removed(files: Iterable[Path]) -> int:
    doomed = list(files)
    for file in doomed:
        file.unlink(missing_ok=True)
    return len(doomed)
