"""Whether a paired door and its hub are in step."""

from collections.abc import Iterator

from accessd.admin import standing
from accessd.doctor.findings import FAILED, OK, SKIPPED, WARNING, Door, Finding
from accessd.store.database import Database
from accessd.store.site import is_paired


def site(door: Door) -> Iterator[Finding]:
    if door.settings.is_hub:
        yield from _doors(door)
        return
    with Database.of(door.settings) as db:
        if not is_paired(db):
            yield Finding(SKIPPED, "The door is on its own.")
        elif door.status and not door.status["has_broker"]:
            yield Finding(FAILED, standing.NO_BROKER)
        elif problem := door.status.get("site_problem"):
            yield Finding(FAILED, problem)
        elif door.status:
            yield Finding(OK, "The door is paired, and has no trouble with its hub.")
        else:
            yield Finding(WARNING, "The door is paired, and catches up with its hub once it runs.")


def _doors(hub: Door) -> Iterator[Finding]:
    doors, _ = standing.statuses(hub.settings)
    if not doors:
        yield Finding(WARNING, "No door is paired. `accessd doors add` begins that.")
    for door in doors:
        name, result = door["door"], FAILED if door["lacks_revocations"] else WARNING
        if not door["online"]:
            lacks = ", and lacks a revocation" if door["lacks_revocations"] else ""
            yield Finding(result, f"{name} does not answer{lacks}. Run `accessd doctor` there.")
        elif door["site_problem"]:
            yield Finding(FAILED, door["site_problem"])
        elif not door["clock_trusted"]:
            yield Finding(WARNING, f"{name} does not trust its clock. Run `accessd clock` there.")
        elif not door["in_step"]:
            yield Finding(WARNING, f"{name} is catching up. Check again in a moment.")
        else:
            yield Finding(OK, f"{name} is up to date.")
