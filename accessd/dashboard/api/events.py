"""The log, and what is counted from it."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from typing import Annotated, Any

from fastapi import Depends, Query, Response
from fastapi.responses import FileResponse, StreamingResponse

from accessd.admin import audit, history, traffic
from accessd.core.errors import NotFoundError
from accessd.core.events import Event
from accessd.core.roles import Permit
from accessd.dashboard import words
from accessd.dashboard.routing import TheDesk, attachment, router
from accessd.store import log
from accessd.store.snapshots import Snapshots

viewers, guards, admins = router(Permit.WATCH), router(Permit.OPERATE), router(Permit.MANAGE_SITE)
ROUTERS = (viewers, guards, admins)

Entry = Annotated[int | None, Query(ge=0, le=2**62)]
Days = Annotated[int, Query(ge=1, le=traffic.MAX_DAYS)]


def read_filter(
    desk: TheDesk,
    person: str = "",
    door: str = "",
    types: Annotated[str, Query(alias="type", description="As in access.denied,alarm")] = "",
    since: Annotated[str, Query(alias="from")] = "",
    until: str = "",
) -> log.Filter:
    names = [name.strip() for name in types.split(",") if name.strip()]
    return history.question(desk, person.strip() or None, door, names, since, until)


Wanted = Annotated[log.Filter, Depends(read_filter)]


def described(seq: int, event: Event) -> dict[str, Any]:
    told = {"title": words.title(event.type), "explanation": words.explanation(event)}
    return {"entry": seq, **event.as_json(), **told, "tone": words.tone(event)}


@viewers.get("/events")
def list_events(
    desk: TheDesk,
    wanted: Wanted,
    after: Entry = None,
    before: Entry = None,
    limit: Annotated[int, Query(ge=1, le=log.PAGE)] = 100,
) -> list[dict[str, Any]]:
    """Newest first; page back with `before`. With `after`, oldest first, so that none is missed."""
    found = log.page(desk.db, wanted, after=after, before=before, size=limit)
    return [described(*entry) for entry in found.items()]


@viewers.get("/events.csv", response_class=StreamingResponse)
def export_events(desk: TheDesk, wanted: Wanted) -> StreamingResponse:
    def chunks() -> Iterator[str]:
        lines = history.csv_lines(log.all_after(desk.db, 0, wanted), desk.settings.calendar.zone)
        while chunk := "".join(islice(lines, log.PAGE)):
            yield chunk

    return StreamingResponse(chunks(), 200, attachment("events.csv"), "text/csv")


@viewers.get("/events/{event_id}")
def get_event(event_id: str, desk: TheDesk) -> dict[str, Any]:
    seq, event = _found(desk, event_id)
    return described(seq, event) | {
        "snapshot": Snapshots(desk.settings.state_dir).path(event).exists()
    }


@guards.get("/events/{event_id}/snapshot", response_class=Response)
def get_snapshot(event_id: str, desk: TheDesk) -> Response:
    if not (file := Snapshots(desk.settings.state_dir).path(_found(desk, event_id)[1])).exists():
        raise NotFoundError("That event has no snapshot.")
    return FileResponse(file)


@viewers.get("/traffic")
def get_traffic(desk: TheDesk, days: Days = 14) -> traffic.Traffic:
    return traffic.traffic(desk, days)


@admins.post("/audit/verify")
def verify_log(desk: TheDesk) -> dict[str, Any]:
    found = audit.verify(desk.db)
    return {"whole": not found.findings, **asdict(found)}


def _found(desk: TheDesk, event_id: str) -> tuple[int, Event]:
    if (entry := log.find(desk.db, event_id)) is None:
        raise NotFoundError("There is no such event. It may be older than the log's retention.")
    return entry
