"""The pages."""

import re
from typing import Annotated
from urllib.parse import unquote, urlencode

from fastapi import Query, Request, Response

from accessd.admin import accounts as known
from accessd.admin import check, standing
from accessd.admin.desk import Desk, ErasedError
from accessd.admin.erasure import BEYOND_REACH
from accessd.admin.groups import stray_doors
from accessd.core.errors import AccessdError
from accessd.core.roles import ROLES, Kind, Permit
from accessd.dashboard.api import events, groups, people, staff, views
from accessd.dashboard.rendering import render
from accessd.dashboard.routing import TheCaller, TheDesk, TheSite, router
from accessd.store import erasures, faces, log, rights
from accessd.store import people as stored

ROWS = 50
KINDS = {
    "access": "Entries and denials",
    "access.granted": "Entries",
    "access.denied": "Denials",
    "alarm": "Alarms",
    "door,exit,command": "The door and its commands",
    "person,face,credential,group": "Changes to people and groups",
    "signin,account,search,camera.viewed": "Sign-ins and searches",
    "site,message": "Pairing, and refused messages",
    "system,settings,clock,engine,backup,log": "The system",
}

ROUTERS = (anyone, own, viewers, readers, managers, admins, operators) = (
    router(Permit.ANYONE),
    router(Permit.OWN_DATA),
    router(Permit.WATCH),
    router(Permit.READ_PEOPLE),
    router(Permit.MANAGE_PEOPLE),
    router(Permit.MANAGE_SITE),
    router(Permit.OWN_PASSWORD),
)


@anyone.get("/sign-in")
def sign_in(
    request: Request, desk: TheDesk, wanted: Annotated[str, Query(alias="next")] = "/"
) -> Response:
    is_ours = re.fullmatch(r"/(?![/\\])[!-~]*", wanted)
    is_first = not known.of_kind(desk.db, Kind.OPERATOR)
    return render(request, "sign_in", wanted=wanted if is_ours else "/", is_first=is_first)


@anyone.get("/me/sign-in")
def face_sign_in(request: Request) -> Response:
    return render(request, "face_sign_in")


@own.get("/me")
def own_page(request: Request, caller: TheCaller, desk: TheDesk) -> Response:
    return render(request, "me", person=staff.own_record(caller, desk))


@viewers.get("/")
def live(request: Request) -> Response:
    return render(request, "live")


@viewers.get("/history")
def history(request: Request, desk: TheDesk, before: events.Entry = None) -> Response:
    asked = {
        name: request.query_params.get(name, "")
        for name in ("person", "door", "type", "from", "until")
    }
    found, problem, filters = [], None, ""
    try:
        typed = asked | {"person": _id_meant(desk, asked["person"].strip())}
        filters = urlencode({name: value for name, value in typed.items() if value})
        wanted = events.read_filter(desk, *typed.values())
        found = events.list_events(desk, wanted, None, before, ROWS + 1)
    except AccessdError as error:
        problem = str(error)
    values = {"events": found[:ROWS], "has_more": len(found) > ROWS, "problem": problem}
    return render(request, "history", asked=asked, filters=filters, kinds=KINDS, **values)


def _id_meant(desk: Desk, typed: str) -> str:
    """A guard knows names, and not IDs."""
    if not typed or stored.find(desk.db, typed):
        return typed
    found = stored.search(desk.db, typed[:120], "", 6)
    if len(found) > 1:
        several = ", ".join(f"{each.name} ({each.id})" for each in found[:5])
        raise AccessdError(f"That fits several people, such as {several}. Give the ID.")
    if not (found or erasures.receipts(desk.db, typed)):
        raise AccessdError(f"Nobody's name or ID has {typed} in it.")
    return found[0].id if found else typed


@viewers.get("/history/{event_id}")
def event(event_id: str, request: Request, desk: TheDesk) -> Response:
    found = events.get_event(event_id, desk)
    around = events.list_events(desk, log.EVERYTHING, None, found["entry"] + 5, 9)
    return render(request, "event", event=found, around=around)


@viewers.get("/traffic")
def traffic(request: Request, desk: TheDesk, days: events.Days = 14) -> Response:
    return render(request, "traffic", traffic=events.get_traffic(desk, days), days=days)


@readers.get("/people")
def everyone(request: Request, desk: TheDesk, q: str = "", after: str = "") -> Response:
    found = people.list_people(desk, q[:120], after, ROWS + 1)
    values = {"people": found[:ROWS], "has_more": len(found) > ROWS, "count": stored.count(desk.db)}
    is_erased = bool(q.strip() and erasures.receipts(desk.db, q.strip()))
    return render(request, "people", q=q, is_erased=is_erased, **values)


@readers.get("/people/{person_id}")
def person(person_id: str, request: Request, caller: TheCaller, desk: TheDesk) -> Response:
    try:
        them = desk.person(person_id := unquote(person_id))
    except ErasedError as error:
        return render(
            request, "erased", id=person_id, receipt=error.receipt, beyond_reach=BEYOND_REACH
        )
    wanted = log.Filter(them.key)
    return render(
        request,
        "person",
        person=people.get_person(them, desk),
        findings=check.check(desk, them.id, None),
        is_expired=desk.has_expired(rights.holder(desk.db, them)),
        lacking=standing.lacking(desk, them),
        has_crops=all(face.crop for face in faces.of_person(desk.db, them.key)),
        groups=groups.list_groups(desk),
        events=events.list_events(desk, wanted, limit=8) if caller.may(Permit.WATCH) else [],
    )


@managers.get("/add-person")
def add_person(request: Request, desk: TheDesk, visitor: bool = False) -> Response:
    desk.check_editable()
    values = {"groups": groups.list_groups(desk), "now": desk.now()}
    return render(request, "add_person", visitor=visitor, **values)


@managers.get("/import")
def import_people(request: Request, desk: TheDesk) -> Response:
    desk.check_editable()
    return render(request, "import")


@readers.get("/groups")
def all_groups(request: Request, desk: TheDesk) -> Response:
    found = [
        each | {"caveat": stray_doors(desk, each["doors"] or ())}
        for each in groups.list_groups(desk)
    ]
    return render(request, "groups", groups=found)


@admins.get("/investigate")
def investigate(request: Request) -> Response:
    return render(request, "investigate")


@admins.get("/map")
def gallery_map(request: Request, site: TheSite, desk: TheDesk) -> Response:
    from accessd.explaining.views import gallery_map

    return render(
        request, "map", view=gallery_map(desk.db, views.gallery_map(site, desk), views.page_of)
    )


@operators.get("/settings")
def settings(request: Request, desk: TheDesk) -> Response:
    accounts = {kind.value: known.of_kind(desk.db, kind) for kind in Kind}
    return render(request, "settings", accounts=accounts, roles=ROLES, now=desk.now())
