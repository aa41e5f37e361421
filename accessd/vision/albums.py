"""A folder that holds a folder of photos for each person."""

import os
from dataclasses import dataclass
from pathlib import Path

from accessd.core.errors import AccessdError
from accessd.vision.photos import SUFFIXES

LAYOUT = "Give each person a folder, named by their ID, as in staff/anna/1.jpg."
# Left behind by zip files from a Mac and by Synology drives.
LITTER = ("__MACOSX", "@eaDir")


@dataclass(frozen=True)
class Album:
    people: dict[str, list[Path]]
    loose: list[Path]  # photos that are in nobody's folder


def read_album(root: Path) -> Album:
    if not root.is_dir():
        raise AccessdError(
            f"{root} {'is not a folder' if root.exists() else 'is missing'}. {LAYOUT}"
        )
    people = {folder.name: photos_in(folder) for folder in subfolders(root)}
    if not any(people.values()):
        # Going deeper would make one person of a whole team's folder.
        message = f"No folder directly in {root} holds photos. {LAYOUT}"
        if len(people) == 1:
            message += f" If their folders are in {root / min(people)}, name that."
        raise AccessdError(message)
    return Album(people, photos_in(root))


def subfolders(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if entry.is_dir()]


def photos_in(folder: Path) -> list[Path]:
    if not os.access(folder, os.R_OK | os.X_OK):
        return []
    return [e for e in _entries(folder) if e.suffix.lower() in SUFFIXES and not e.is_dir()]


def _entries(folder: Path) -> list[Path]:
    return sorted(e for e in folder.iterdir() if not e.name.startswith((".", *LITTER)))
