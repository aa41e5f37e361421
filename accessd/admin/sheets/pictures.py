"""The files that a photo cell names, though it was typed on another machine."""

import os
import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote

from accessd.core.people import folded
from accessd.vision.albums import photos_in
from accessd.vision.photos import SUFFIXES


class Pictures:
    def __init__(self, root: Path, *, confined: bool = False) -> None:
        """An uploaded sheet is confined: it must not name the server's own files."""
        self._root, self._confined = root, confined
        self._listings: dict[Path, defaultdict[str, list[Path]]] = {}

    def named(self, cell: str) -> list[Path]:
        """A folder stands for the photos in it. What is missing is refused when it is read."""
        names = (
            [cell] if self._find(cell) else re.split(r"[;|\n]|(?<=\.\w{3}),|(?<=\.\w{4}),", cell)
        )
        names = [name.strip(' "') for name in names if name.strip(' "')]
        paths = (self._find(name) or self._missing(name) for name in names)
        return [file for path in paths for file in _photos(path)]

    def of(self, person_id: str) -> list[Path]:
        """A photo or a folder that is named by their ID."""
        return _photos(found) if (found := self._child(self._root, person_id)) else []

    def _missing(self, name: str) -> Path:
        name = re.sub(r"^[A-Za-z]:/.*/", "", name.replace("\\", "/"))  # that drive is not here
        return self._root / (f"missing: {name.replace('/', ' ')}" if self._confined else name)

    def _find(self, name: str) -> Path | None:
        name = unquote(name[7:]) if name.startswith("file://") else name
        ignored = ("", ".", "..") if self._confined else ("", ".")
        parts = [part for part in re.split(r"[\\/]", name) if part not in ignored]
        if not self._confined and os.path.exists(self._root / name):
            return self._root / name
        # The folder may have been copied here from a drive, so that only the path's end holds.
        moved = self._confined or re.match(r"[\\/]|[A-Za-z]:[\\/]", name)
        tails = (self._walk(self._root, parts[n:]) for n in range(len(parts) if moved else 1))
        return next(filter(None, tails), None)

    def _walk(self, folder: Path, parts: list[str]) -> Path | None:
        path = folder if parts else None
        for part in parts:
            exact = path and os.path.exists(path / part)
            path = path and (path / part if exact else self._child(path, part))
        return path

    def _child(self, folder: Path, name: str) -> Path | None:
        """In any letter case, and with or without a photo's suffix, if only one fits."""
        if folder not in self._listings:
            listing = self._listings[folder] = defaultdict(list)
            readable = os.path.isdir(folder) and os.access(folder, os.R_OK)
            for entry in folder.iterdir() if readable else ():
                listing[folded(entry.name)].append(entry)
                if entry.suffix.lower() in SUFFIXES:
                    listing[folded(entry.stem)].append(entry)
        found = self._listings[folder].get(folded(name), [])
        return found[0] if len(found) == 1 else None


def _photos(path: Path) -> list[Path]:
    return photos_in(path) if os.path.isdir(path) else [path]
