"""Making a backup, and restoring one."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from accessd.admin import founding, rollback
from accessd.admin.desk import Desk, author
from accessd.config.settings import Settings
from accessd.core.errors import AccessdError
from accessd.core.events import EventType
from accessd.store import archive, files, log, people, site, state
from accessd.store.database import NAME, Database, exists_in, write_key
from accessd.store.secret import Secret

MIN_PASSPHRASE_CHARS = 12


@dataclass(frozen=True)
class Backup:
    time: datetime
    door: str
    people: int
    head: str


@dataclass(frozen=True)
class Restored:
    backup: Backup
    onto_blank: bool
    changes: list[rollback.Change]
    founds_a_site: bool = False


def check_destination(desk: Desk, path: Path) -> None:
    files.check_outside(desk.settings.state_dir, path)
    if path.is_dir() or not path.parent.is_dir():
        raise AccessdError(
            f"{path} is a folder, or in one that does not exist. Name a file, as in "
            "/media/usb/front.backup."
        )
    if path.exists() and path.stat().st_size and not archive.is_backup(path):
        raise AccessdError(f"{path} exists, and is not a backup. Name another file.")


def make(desk: Desk, path: Path, passphrase: str) -> Backup:
    if len(passphrase) < MIN_PASSPHRASE_CHARS:
        raise AccessdError(
            f"The passphrase is under {MIN_PASSPHRASE_CHARS} characters. Use four random words."
        )
    check_destination(desk, path)
    with files.scratch(desk.settings.state_dir) as folder, files.written_whole(path, 0o600) as file:
        with desk.db.transaction():
            desk.record(EventType.BACKUP_MADE, None)  # first, so that the copy knows its date
        desk.db.copy_to(folder)
        with Database(folder) as copy:
            backup = _described(copy)
        archive.pack(folder, passphrase, file)
    return backup


def restore(
    settings: Settings,
    path: Path,
    passphrase: str,
    faces_of: Collection[str] = (),
    *,
    dry_run: bool = False,
) -> Restored:
    home = settings.state_dir
    if not home.is_dir():
        raise AccessdError(f"There is no folder {home}. Correct state_dir, or create it.")
    with files.scratch(home) as folder:
        archive.unpack(path, passphrase, folder)
        with Database(folder, outbox=bool(settings.mqtt.host)) as old:
            backup = _described(old)
            is_a_doors = site.hub(old) is None
            if not (is_a_doors or settings.is_hub):
                raise AccessdError("That is a hub's backup. Restore it there, and pair this door.")
            detail = {"backup_time": backup.time.isoformat(timespec="seconds")}
            if exists_in(home):
                with Database.of(settings) as live:
                    _mend_key(live, old.secret, dry_run=dry_run)
                    if people.revision(live) or site.is_paired(live) or site.standings(live):
                        desk = Desk(settings, live, author())
                        changes = rollback.roll_back(desk, old, detail, faces_of, dry_run=dry_run)
                        return Restored(backup, False, changes)
            founds = is_a_doors and settings.is_hub
            if not dry_run:
                with files.run_lock(home):
                    desk = Desk(settings, old, author())
                    if founds:
                        founding.found(desk, backup.door)
                    _take_over(desk, detail)
    return Restored(backup, True, [], founds)


def _described(db: Database) -> Backup:
    if not db.is_whole("people", "consents", "faces", "templates", "credentials"):
        raise AccessdError(
            "The people in this copy are damaged. Restore an earlier backup; `accessd doctor` "
            "checks the database that is in use."
        )
    wanted = log.Filter(types=frozenset({EventType.BACKUP_MADE}))
    (event,) = log.page(db, wanted, size=1).values()
    return Backup(event.time, event.door, people.count(db), log.head(db))


def _mend_key(live: Database, secret: Secret, *, dry_run: bool) -> None:
    """The backup's key takes the place of a lost one, if the database is sealed with it."""
    seals = people.seals(live)
    if seals and all(seal == secret.seal(key, person_id) for key, person_id, seal in seals):
        live.secret = secret
        is_lost = not live.secret_path.exists() or live.secret_path.read_bytes() != secret.key
        if is_lost and not dry_run:
            write_key(live.path.parent, secret.key)


def _take_over(desk: Desk, detail: dict[str, str]) -> None:
    """The backup becomes the door's database. What the blank door has logged follows its log."""
    home, db = desk.settings.state_dir, desk.db
    with db.transaction():
        if exists_in(home):
            with Database(home) as blank:
                for _, event in log.all_after(blank, 0):
                    log.append(db, event)
                if lockdown_by := state.memory(blank).lockdown_by:
                    state.save(db, replace(state.memory(db), lockdown_by=lockdown_by))
        desk.record(EventType.BACKUP_RESTORED, None, detail)
    db.close()
    # The database goes first and comes last, so that a power cut leaves none under a wrong key.
    for suffix in ("", "-wal", "-shm"):
        (home / f"{NAME}{suffix}").unlink(missing_ok=True)
    write_key(home, db.secret.key)
    db.path.replace(home / NAME)
    files.sync_folder(home)
