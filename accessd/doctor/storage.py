"""The state directory, and the database in it."""

import os
import shlex
import stat
from collections.abc import Iterator
from pathlib import Path

from accessd.core.events import EventType
from accessd.doctor.findings import FAILED, OK, WARNING, Door, Finding
from accessd.messaging import systemd
from accessd.store import people
from accessd.store.database import DAMAGED, Database, StoreError

MOUNTS = Path("/proc/self/mounts")
# The first is also what Raspberry Pi OS's read-only mode puts over the card.
IN_MEMORY = ("overlay", "tmpfs", "ramfs")
MIN_FREE_MB, LOW_FREE_MB = 100, 500
GROUP_WRITES = stat.S_IRGRP | stat.S_IWGRP


def disk(door: Door) -> Iterator[Finding]:
    folder, real = door.settings.state_dir, not door.settings.hardware.simulated
    if not folder.is_dir():
        yield Finding(FAILED, f"There is no folder {folder}. Correct state_dir, or create it.")
        return
    space = os.statvfs(folder)
    free_mb = space.f_bavail * space.f_frsize // 10**6
    if space.f_flag & os.ST_RDONLY:
        cause = f"{folder} is read-only, as a failing card makes it."
        yield Finding(FAILED, f"{cause} See `dmesg`, copy the folder and replace the card.")
    elif free_mb < LOW_FREE_MB:
        cause = f"The disk is nearly full: {folder} has {free_mb} MB free."
        fix = "Make room, as with `sudo apt-get clean` and `sudo journalctl --vacuum-size=50M`."
        yield Finding(FAILED if free_mb < MIN_FREE_MB else WARNING, f"{cause} {fix}")
    else:
        yield Finding(OK, f"{folder} has {free_mb / 1000:.1f} GB free.")
    if real and (kind := _file_system(folder)) in IN_MEMORY:
        cause = f"{folder} is on {kind}, so a reboot undoes each revocation and loses the log."
        yield Finding(FAILED, f"{cause} Turn the overlay off in raspi-config, or use a disk.")
    writable = [f"/var/lib/{door.unit.get('StateDirectory')}"]
    writable += [path.lstrip("-+") for path in door.unit.get("ReadWritePaths", "").split()]
    if door.unit and not any(map(folder.is_relative_to, writable)):
        name = systemd.UNITS[door.settings.role]
        fix = f"Use {writable[0]}, or add ReadWritePaths= with `sudo systemctl edit {name}`."
        yield Finding(FAILED, f"The unit cannot write {folder}. {fix}")
    yield from _ownership(folder, real=real)


def _file_system(folder: Path) -> str:
    mounts = {Path(f[1]): f[2] for f in map(str.split, MOUNTS.read_text().splitlines())}
    path = folder.resolve()
    return next((mounts[each] for each in (path, *path.parents) if each in mounts), "")


def _ownership(folder: Path, *, real: bool) -> Iterator[Finding]:
    top, quoted = folder.stat(), shlex.quote(str(folder))
    if top.st_mode & stat.S_IRWXO:
        cause = f"{folder} holds faces and the PINs' key, and is open to every user."
        yield Finding(FAILED if real else WARNING, f"{cause} Run `sudo chmod 2770 {quoted}`.")
    for file in sorted(folder.iterdir()):
        info = file.lstat()
        shared = info.st_gid == top.st_gid and info.st_mode & GROUP_WRITES == GROUP_WRITES
        if stat.S_ISREG(info.st_mode) and not shared and (real or info.st_uid != top.st_uid):
            fix = f"sudo chown -R --reference={quoted} {quoted} && sudo chmod -R g+rw {quoted}"
            cause = f"The service and the admins cannot all write {file}."
            yield Finding(FAILED, f"{cause} Run `{fix}`.")
            return


def database(door: Door) -> Iterator[Finding]:
    with Database.of(door.settings) as db:
        if not db.is_whole():
            raise StoreError(f"Cannot rely on the database {db.path}. {DAMAGED}")
        _ = db.secret
        count = people.count(db)
    alarms = (EventType.ALARM_STORAGE, EventType.ALARM_RIGHTS)
    yield from door.alarms(*alarms) or [Finding(OK, f"It is whole. People in it: {count:,}.")]
