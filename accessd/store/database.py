"""The SQLite file, and its key."""

import fcntl
import os
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Self

from accessd.config.settings import HUB, Settings
from accessd.core.errors import AccessdError
from accessd.core.people import searchable
from accessd.store.files import open_shared, try_lock, written_whole
from accessd.store.migrations import CHAINED_FROM, MIGRATIONS, chain_the_log
from accessd.store.secret import KEY_BYTES, Secret

NAME, KEY_NAME = "accessd.db", "secret.key"
SHARED_KEY = "shared_key"
LOCK_WAIT_S = 10.0
DAMAGED = "It is damaged, and was left alone. Move it away, and use `accessd restore`."


class StoreError(AccessdError):
    pass


def exists_in(state_dir: Path) -> bool:
    return (state_dir / NAME).exists() and (state_dir / NAME).stat().st_size > 0


def write_key(state_dir: Path, key: bytes) -> None:
    with written_whole(state_dir / KEY_NAME, 0o660) as file:
        file.write(key)


class Database:
    """One connection, for one thread at a time."""

    def __init__(self, state_dir: Path, *, outbox: bool = False) -> None:
        if not os.path.isdir(state_dir):
            raise StoreError(
                f"The state directory {state_dir} does not exist. "
                "Correct state_dir in the settings, or create it to start with nobody enrolled."
            )
        self.path = state_dir / NAME
        self.secret_path = state_dir / KEY_NAME
        self.outbox = outbox  # whether new events are also queued for a broker
        self._opened = ExitStack()
        with self._explained():
            # The key is made after the database, so it shows that there has been one.
            if self.secret_path.exists() and not exists_in(state_dir):
                raise StoreError(
                    f"The database {self.path} is missing or empty. Use `accessd restore` or, to "
                    f"start again with nobody enrolled, remove {KEY_NAME} beside it."
                )
            # Only when absent: closing any descriptor of the file drops SQLite's locks on it.
            if not self.path.exists():
                open_shared(self.path).close()
            self._inode = self.path.stat().st_ino
            self._lock = self._opened.enter_context(open_shared(state_dir / "write.lock"))
            self._turnstile = os.open(state_dir, os.O_RDONLY)
            self._opened.callback(os.close, self._turnstile)
            self._connection = sqlite3.connect(
                self.path, timeout=LOCK_WAIT_S, isolation_level=None, check_same_thread=False
            )
            self._connection.create_function("searchable", 1, searchable)
        try:
            # With less than FULL, a power cut can undo a revocation.
            for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
                self.run(f"PRAGMA {pragma}")
            if self._version() < len(MIGRATIONS):
                self._migrate()
        except StoreError:
            self.close()
            raise

    @classmethod
    def of(cls, settings: Settings) -> Self:
        with ExitStack() as on_failure:
            db = cls(settings.state_dir, outbox=bool(settings.mqtt.host))
            on_failure.callback(db.close)
            db.take_role(is_hub=settings.is_hub)
            on_failure.pop_all()
        return db

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()
        self._opened.close()

    @cached_property
    def secret(self) -> Secret:
        with self._explained():
            key = self.secret_path.read_bytes() if self.secret_path.exists() else b""
        if len(key) != KEY_BYTES:
            raise StoreError(
                f"{self.secret_path} is missing or damaged, and no PIN or card works without it. "
                f"`accessd restore` brings it back. With no backup, fill it with `head -c "
                f"{KEY_BYTES} /dev/urandom`, and issue every PIN and card again."
            )
        try:
            return Secret(key, self.get(SHARED_KEY))
        except ValueError:
            raise StoreError(
                f"{self.secret_path} is not the key of {self.path}. `accessd restore` brings that "
                "back. A door can also start anew: move both away, and pair it again."
            ) from None

    def fresh_secret(self) -> Secret:
        """Pairing changes it under a running door."""
        if self.get(SHARED_KEY) != self.secret.locked_shared_key:
            del self.secret
        return self.secret

    def share_key(self, key: bytes) -> None:
        """The key of a site's PINs and cards. Expects the caller's transaction."""
        self.put(SHARED_KEY, self.secret.lock(key))
        self.fresh_secret()

    def take_role(self, *, is_hub: bool) -> None:
        """A blank database becomes a hub's. No other changes its role: doors learn a door's key."""
        if bool(self.get(HUB)) == is_hub:
            return
        if not is_hub:
            raise StoreError(f"{self.path} is a hub's. Give the door a state_dir of its own.")
        with self.transaction():
            if self.get(HUB):
                return
            if self.run("SELECT 1 FROM people UNION ALL SELECT 1 FROM door_state LIMIT 1"):
                raise StoreError(
                    f"{self.path} is a door's. Give the hub a state_dir of its own, and `accessd "
                    "restore` a backup of the door there."
                )
            self.share_key(secrets.token_bytes(KEY_BYTES))
            self.put(HUB, "{}")

    def rekey(self) -> None:
        """Puts the log under a new key, and keeps the PINs. A kill ruins it, so use a copy."""
        shared_key, key = self.secret.shared_key, secrets.token_bytes(KEY_BYTES)
        with self.transaction(), self._explained():
            write_key(self.path.parent, key)
            self.secret = Secret(key)
            self.share_key(shared_key)
            chain_the_log(self._connection, self.secret)

    def get(self, name: str) -> str | None:
        rows = self.run("SELECT content FROM door_state WHERE name = ?", name)
        return rows[0][0] if rows else None

    def put(self, name: str, content: str | None) -> None:
        """Expects the caller's transaction."""
        self.run("DELETE FROM door_state WHERE name = ?", name)
        if content is not None:
            self.run("INSERT INTO door_state VALUES (?, ?)", name, content)

    def run(self, sql: str, *parameters: object) -> list[Any]:
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error:
            with self._explained():  # only now: it costs as much as a short query
                raise

    def is_whole(self, *tables: str) -> bool:
        """Those tables, or else the whole file."""
        scopes = [f"({table})" for table in tables] or [""]
        return all(self.run(f"PRAGMA integrity_check{scope}") == [("ok",)] for scope in scopes)

    def check_in_place(self) -> None:
        """SQLite would go on using a file that has been deleted, unseen by anyone else."""
        with self._explained():
            if not self.path.exists() or self.path.stat().st_ino != self._inode:
                raise StoreError(f"{self.path} has been removed or replaced. Restart accessd.")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Keep it short: the door's own log waits behind it.

        Within another it is part of that one, so let its errors end both.
        """
        if self._connection.in_transaction:
            yield
            return
        self.check_in_place()
        with self._write_lock():
            self.run("BEGIN IMMEDIATE")
            try:
                yield
                self.run("COMMIT")
            finally:
                with self._explained():
                    self._connection.rollback()

    @contextmanager
    def one_moment(self) -> Iterator[None]:
        """Reads within it see no write that comes meanwhile, and hold none up."""
        self.run("BEGIN")
        try:
            yield
        finally:
            self.run("ROLLBACK")

    def copy_to(self, folder: Path) -> None:
        """As it is at one moment, with its key. Writers do not wait for it."""
        with self._explained():
            open_shared(folder / NAME).close()
            with closing(sqlite3.connect(folder / NAME)) as copy:
                self._connection.backup(copy)
            write_key(folder, self.secret.key)

    def scrub(self, *tables: str) -> None:
        """Leave no byte of the rows that were deleted from them.

        secure_delete misses the copies that SQLite leaves when it moves rows between pages, so
        each table is written anew. VACUUM would do the same, but to the whole log as well.
        """
        self.run("PRAGMA foreign_keys = OFF")
        try:
            for table in tables:
                with self.transaction():
                    self.run(f"CREATE TEMP TABLE kept AS SELECT * FROM {table}")
                    self.run(f"DELETE FROM {table}")
                    self.run(f"INSERT INTO {table} SELECT * FROM kept")
                    self.run("DROP TABLE kept")
        finally:
            self.run("PRAGMA foreign_keys = ON")
        deadline_s = time.monotonic() + LOCK_WAIT_S
        while not self._empty_the_wal():
            if time.monotonic() > deadline_s:
                raise StoreError(
                    f"The data is deleted, but another program is reading {self.path}, so traces "
                    "remain. End that program, and run this again."
                )
            time.sleep(0.1)

    def _empty_the_wal(self) -> bool:
        """Without waiting long for readers, since the door's log waits meanwhile."""
        self.run("PRAGMA busy_timeout = 50")
        try:
            with self._write_lock():
                return not self.run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
        finally:
            self.run(f"PRAGMA busy_timeout = {LOCK_WAIT_S * 1000:.0f}")

    def _version(self) -> int:
        version: int = self.run("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise StoreError(f"{self.path} was written by a newer accessd. Upgrade this one.")
        return version

    def _migrate(self) -> None:
        with self._write_lock(), self._explained():
            self.run("PRAGMA journal_mode = WAL")
            done = self._version()  # again: another process may have had the lock first
            for version, script in enumerate(MIGRATIONS[done:], done + 1):
                self._connection.executescript(f"BEGIN IMMEDIATE; {script}")
                if version == CHAINED_FROM:
                    self._make_key()
                    chain_the_log(self._connection, self.secret)
                self.run(f"PRAGMA user_version = {version}")
                self.run("COMMIT")

    def _make_key(self) -> None:
        if not (self.secret_path.exists() or self.run("SELECT 1 FROM credentials LIMIT 1")):
            write_key(self.path.parent, secrets.token_bytes(KEY_BYTES))

    @contextmanager
    def _write_lock(self) -> Iterator[None]:
        """SQLite before 3.51.3 can corrupt a WAL database when two connections write in a race.

        Whoever is next holds the turnstile, so that bulk work cannot take the lock again at once.
        """
        with ExitStack() as held:
            with self._locked(self._turnstile):
                held.enter_context(self._locked(self._lock))
            yield

    @contextmanager
    def _locked(self, file: BinaryIO | int) -> Iterator[None]:
        deadline_s = time.monotonic() + LOCK_WAIT_S
        while not try_lock(file):
            if time.monotonic() > deadline_s:
                raise StoreError(f"Another process keeps {self.path} locked. End it and try again.")
            time.sleep(0.002)
        try:
            yield
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            fix = "Check the disk and its free space."
            if isinstance(error, PermissionError):
                fix = "Join the group that owns its folder, and log in again."
            elif os.path.exists(self.path) and not os.access(self.path, os.R_OK | os.W_OK):
                fix = "This user cannot write it. `accessd doctor disk` names the fix."
            elif type(error) is sqlite3.DatabaseError:
                fix = DAMAGED
            cause = error.strerror if isinstance(error, OSError) else error
            raise StoreError(f"Cannot use the database {self.path}: {cause}. {fix}") from error
