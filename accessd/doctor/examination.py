"""Every check, in turn. One that cannot be made at all has failed, and the rest go on."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from accessd.config.loading import load
from accessd.core.errors import AccessdError
from accessd.doctor import broker, camera, machine, pins, relay, service, site, storage
from accessd.doctor.findings import FAILED, SKIPPED, Door, Finding

CHECKS: dict[str, Callable[[Door], Iterator[Finding]]] = {
    "settings": service.settings,
    "service": service.service,
    "disk": storage.disk,
    "database": storage.database,
    "models": camera.models,
    "camera": camera.camera,
    "pins": pins.pins,
    "readers": pins.readers,
    "relay": relay.relay,
    "clock": machine.clock,
    "broker": broker.broker,
    "site": site.site,
    "power": machine.power,
    "heat": machine.heat,
}
ONLY_AT_A_DOOR = ("camera", "pins", "readers", "relay")


def examine(
    config: Path, only: Collection[str] = (), picture: Path | None = None
) -> Iterator[tuple[str, Finding]]:
    try:
        door = Door.of(config, load(config), picture)
    except AccessdError as error:
        yield "settings", Finding(FAILED, str(error))
        return
    for name, check in CHECKS.items():
        if only and name not in only:
            continue
        if door.settings.is_hub and name in ONLY_AT_A_DOOR:
            yield name, Finding(SKIPPED, "This is a hub.")
            continue
        try:
            yield from ((name, finding) for finding in check(door))
        except AccessdError as error:
            yield name, Finding(FAILED, str(error))
        except OSError as error:
            yield name, Finding(FAILED, f"{error}. Check the path and its permissions.")
