"""The state directory, and how its files are shared and locked."""

import fcntl
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from accessd.core.errors import AccessdError


def make_state_dir(folder: Path) -> None:
    """For the owner and the group alone; new files take the group, whoever makes them."""
    folder.mkdir(parents=True, exist_ok=True)
    # The units forbid setting the set-group-ID bit. There, a new folder inherits it.
    if stat.S_IMODE(folder.stat().st_mode) != 0o2770:
        folder.chmod(0o2770)


def check_outside(state_dir: Path, path: Path) -> None:
    """A copy in there would be lost with the door, and outlive an erasure."""
    if path.resolve().is_relative_to(state_dir.resolve()):
        raise AccessdError(f"{path} is in the door's state directory. Put it elsewhere.")


def open_shared(path: Path) -> BinaryIO:
    """Open a state file, creating it for the group whatever the caller's umask."""
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o660)
        os.fchmod(descriptor, 0o660)
    except FileExistsError:
        descriptor = os.open(path, os.O_RDWR)
    return os.fdopen(descriptor, "r+b")


@contextmanager
def written_whole(path: Path, mode: int) -> Iterator[BinaryIO]:
    """It takes its name only once all of it is on disk."""
    draft = path.with_name(f"{path.name}.part")
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            os.fchmod(file.fileno(), mode)
            yield file
            file.flush()
            os.fsync(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


def try_lock(file: BinaryIO | int) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def run_lock(state_dir: Path) -> Iterator[None]:
    """Held by whoever works the door."""
    with open_shared(state_dir / "run.lock") as file:
        if not try_lock(file):
            raise AccessdError(
                f"accessd is already running on {state_dir}. Stop it; if it is installed, with "
                "`sudo systemctl stop accessd` at a door, or `accessd-hub` in its place at a hub."
            )
        yield


@contextmanager
def scratch(state_dir: Path) -> Iterator[Path]:
    """For a copy of the database: as private as that, and cleared by the next user after a kill."""
    folder = state_dir / "scratch"
    with open_shared(state_dir / "scratch.lock") as file:
        if not try_lock(file):
            raise AccessdError("A backup, restore or dry run is under way. Try again when it ends.")
        shutil.rmtree(folder, ignore_errors=True)
        make_state_dir(folder)
        try:
            yield folder
        finally:
            shutil.rmtree(folder)


def clear_scratch(state_dir: Path) -> None:
    """What a killed backup has left. One that is under way clears its own."""
    if (state_dir / "scratch").exists():
        with suppress(AccessdError), scratch(state_dir):
            pass
