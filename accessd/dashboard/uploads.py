"""A spreadsheet and its photos, sent one by one and kept until they have been imported."""

import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from accessd.core.errors import AccessdError, NotFoundError
from accessd.dashboard.jobs import later

IDLE_S = 1800.0
MAX_FILES = 30_000
MAX_DEPTH = 8
KEEP_FREE_BYTES = 500_000_000  # for the door's log
# On a Pi, /tmp may be in memory.
PLACE = "/var/tmp" if os.access("/var/tmp", os.W_OK) else tempfile.gettempdir()
PREFIX = "accessd-import-"


class Batch:
    def __init__(self) -> None:
        self.id = secrets.token_hex(16)
        self._folder = tempfile.TemporaryDirectory(prefix=PREFIX, dir=PLACE)
        self.sheet = Path(self._folder.name, "the spreadsheet")
        self.photos = Path(self._folder.name, "photos")
        self.photos.mkdir()
        self.count = 0
        self._idle = later(IDLE_S, self.discard)

    def add_photo(self, name: str, content: BinaryIO) -> None:
        parts = [part for part in name.replace("\\", "/").split("/") if part.strip(".")]
        if not 0 < len(parts) <= MAX_DEPTH or self.count >= MAX_FILES:
            raise AccessdError(f"Send up to {MAX_FILES:,} photos, up to {MAX_DEPTH} folders deep.")
        self.save(self.photos.joinpath(*parts), content)
        self.count += 1

    def save(self, path: Path, content: BinaryIO) -> None:
        with self.in_use():
            if shutil.disk_usage(self.photos).free < KEEP_FREE_BYTES:
                raise AccessdError("The door's disk is nearly full. Send fewer or smaller photos.")
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    shutil.copyfileobj(content, file)
            except (OSError, ValueError) as error:
                raise AccessdError(f"Cannot keep {path.name!r}. Rename it.") from error

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Left alone it is deleted, since it holds faces that nobody has consented for."""
        self._idle.cancel()
        try:
            yield
        finally:
            self._idle.cancel()
            self._idle = later(IDLE_S, self.discard)

    def discard(self) -> None:
        self._idle.cancel()
        self._folder.cleanup()


class Uploads:
    """One batch for each account."""

    def __init__(self) -> None:
        self._batches: dict[str, Batch] = {}
        later(IDLE_S, self._sweep)

    def _sweep(self) -> None:
        """What a killed dashboard has left."""
        ours = {batch.photos.parent for batch in self._batches.values()}
        for folder in set(Path(PLACE).glob(f"{PREFIX}*")) - ours:
            with suppress(OSError):
                if time.time() - (folder / "photos").stat().st_mtime > IDLE_S:
                    shutil.rmtree(folder)

    def begin(self, owner: str) -> Batch:
        if earlier := self._batches.get(owner):
            earlier.discard()
        batch = self._batches[owner] = Batch()
        return batch

    def find(self, owner: str, batch_id: str) -> Batch:
        batch = self._batches.get(owner)
        if batch is None or batch.id != batch_id or not batch.photos.exists():
            raise NotFoundError("Those files are no longer here. Send them again.")
        return batch

    def discard(self) -> None:
        for batch in self._batches.values():
            batch.discard()
