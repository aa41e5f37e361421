"""What keeps an open page up to date, and `/healthz`."""

import asyncio
import time
import zlib
from datetime import datetime
from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from accessd.admin.desk import Desk
from accessd.admin.traffic import Count
from accessd.core.roles import Permit
from accessd.dashboard.api.events import Entry, described
from accessd.dashboard.rendering import fragment
from accessd.dashboard.routing import TheSite, router
from accessd.dashboard.site import Site
from accessd.dashboard.watch import EVERY_S, Glance
from accessd.messaging.control import without_ticks
from accessd.store import log, tallies

HOLD_S = 2.0
FIRST_EVENTS = 30

anyone, viewers = router(Permit.ANYONE), router(Permit.WATCH)
ROUTERS = (anyone, viewers)


@anyone.get("/healthz")
async def health(site: TheSite, response: Response) -> dict[str, bool]:
    glance = await site.watch.glance()
    parts = {"database": glance.newest is not None, "door": all(d["online"] for d in glance.doors)}
    if site.settings.is_hub:
        parts["hub"] = glance.hub_problem is None
    response.status_code = 200 if all(parts.values()) else 503
    return {"ok": all(parts.values()), **parts}


@viewers.get("/live")
async def news(
    request: Request, site: TheSite, seen: str = "", after: Entry = None, feed: bool = False
) -> dict[str, Any]:
    """Answers when there is news, or else soon enough to show that it is alive.

    The page says which entry it has got to, so after any outage it gets just what it lacks.
    """
    deadline_s = time.monotonic() + HOLD_S
    while _version(glance := await site.watch.glance()) == seen and time.monotonic() < deadline_s:
        if feed and (glance.newest or 0) > (after or 0):
            break
        await asyncio.sleep(EVERY_S / 2)
    answer: dict[str, Any] = {"seen": _version(glance)}
    if answer["seen"] != seen:
        answer["notices"] = fragment(request, "notices", glance=glance)
        answer["doors"] = fragment(request, "doors", doors=glance.doors) if feed else None
    if feed and glance.newest is not None and (glance.newest != after or answer["seen"] != seen):
        answer |= await run_in_threadpool(_feed, request, site, after)
    return answer


def _feed(request: Request, site: Site, after: int | None) -> dict[str, Any]:
    with site.desk() as desk:
        # Only a restore makes the log shorter. The glance cannot tell: it may be behind the page.
        is_fresh = after is None or after > log.newest(desk.db)
        size = FIRST_EVENTS if is_fresh else log.PAGE
        found = log.page(desk.db, log.EVERYTHING, after=None if is_fresh else after, size=size)
        today = _today(desk)
    events = [described(seq, found[seq]) for seq in sorted(found, reverse=True)]
    return {
        "events": fragment(request, "feed", events=events),
        "fresh": is_fresh,
        "today": today,
        "after": max(found, default=0 if is_fresh else after),
    }


def _today(desk: Desk) -> Count:
    zone, count = desk.settings.calendar.zone, Count()
    midnight = datetime.now(zone).replace(hour=0, minute=0)
    for hour, granted, denied in tallies.by_hour(desk.db, midnight):
        if hour.astimezone(zone).date() == midnight.date():
            count.granted += granted
            count.denied += denied
    return count


def _version(glance: Glance) -> str:
    """Without what only ticks, which would redraw the buttons under a guard's finger."""
    lasting = [without_ticks(door) for door in glance.doors]
    minutes = [(door.get("relocks_in_s") or 0) // 60 for door in glance.doors]
    shown = (lasting, minutes, glance.newest is None, glance.hub_problem, glance.day)
    return f"{zlib.crc32(repr(shown).encode()):x}"
