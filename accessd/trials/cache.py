"""What an engine made of each photo, kept between runs."""

import contextlib
import hashlib
import os
import sqlite3
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

import accessd
from accessd.core.errors import AccessdError
from accessd.core.events import Reason
from accessd.recognition.engine import Engine
from accessd.recognition.templates import STORED_AS
from accessd.vision.faces import Floats

KEPT_FILES = 4


@dataclass(frozen=True, eq=False)
class Reading:
    flaw: Reason | None  # why the door would not judge it
    enrollable: bool = False
    probe: Floats | None = None  # None if there is no face
    enrolment: Floats | None = None


def cache_folder() -> Path:
    """For its owner alone."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "accessd")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


class Cache:
    """By the photo's content, in a file for each engine and each version of the code.

    Each reading is encrypted with its photo's hash, so it is of no use once the photo is gone.
    """

    def __init__(self, engine: Engine, folder: Path | None) -> None:
        names = ["vectors", engine.detector.name, engine.embedder.name, engine.form, _code_digest()]
        name = f"{'-'.join(names)}.db"
        self._path = folder / name if folder else ":memory:"
        self._lock = threading.Lock()
        if folder:
            (folder / name).touch(0o600)
            for old in sorted(folder.glob("vectors-*.db"), key=os.path.getmtime)[:-KEPT_FILES]:
                old.unlink(missing_ok=True)
        try:
            self._db = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
            self._db.executescript(
                "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS readings"
                " (label PRIMARY KEY, flaw, enrollable, vectors)"
            )
        except sqlite3.Error as error:
            raise AccessdError(f"Cannot use the cache {self._path}: {error}. Delete it.") from error

    def close(self) -> None:
        self._db.close()

    def get(self, sha256: str) -> Reading | None:
        sql, row = "SELECT flaw, enrollable, vectors FROM readings WHERE label = ?", None
        with self._lock, contextlib.suppress(sqlite3.Error):  # it only saves time
            row = self._db.execute(sql, [_label(sha256)]).fetchone()
        if row is None:
            return None
        try:
            content = _cipher(sha256).decrypt(row[2], None)
        except InvalidTag:
            return None
        vectors = np.frombuffer(content, STORED_AS).reshape(2, -1) if content else ()
        return Reading(row[0] and Reason(row[0]), bool(row[1]), *vectors)

    def put(self, sha256: str, reading: Reading) -> Reading:
        vectors = [each for each in (reading.probe, reading.enrolment) if each is not None]
        content = _cipher(sha256).encrypt(np.array(vectors, STORED_AS).tobytes(), None)
        row = (_label(sha256), reading.flaw, reading.enrollable, content)
        with self._lock, contextlib.suppress(sqlite3.Error):
            self._db.execute("INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?)", row)
        return reading


def _label(sha256: str) -> bytes:
    return hashlib.sha256(sha256.encode()).digest()


def _cipher(sha256: str) -> AESSIV:
    return AESSIV(bytes.fromhex(sha256))


def _code_digest() -> str:
    """Of the code that a reading depends on, so that no change to it can be forgotten here."""
    root = Path(accessd.__file__).parent
    files = sorted(root.glob("vision/**/*.*py")) + [
        root / f"{module}.py"
        for module in (
            "recognition/quality",
            "recognition/stills",
            "recognition/templates",
            "trials/cache",
            "trials/survey",
        )
    ]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]
