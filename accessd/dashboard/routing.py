"""Every route names the permit that it needs, and that is checked before its body is read."""

import hmac
from collections.abc import Callable, Coroutine, Iterator
from typing import Annotated, Any
from urllib.parse import quote, unquote

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from accessd.admin.desk import Desk
from accessd.core.people import Person
from accessd.core.roles import Permit
from accessd.dashboard import sessions
from accessd.dashboard.guards import SAFE_METHODS
from accessd.dashboard.sessions import Caller
from accessd.dashboard.site import Site
from accessd.store.site import is_paired

UPLOADS: dict[str, Any] = {"max_body_size": 100_000_000, "form_limits": {"max_files": 20}}
WAYS_IN: list[dict[str, list[str]]] = [{"token": []}, {"cookie": []}]


def router(permit: Permit, **options: Any) -> APIRouter:
    class Route(APIRoute):
        def __init__(self, *arguments: Any, **keywords: Any) -> None:
            security = [] if permit is Permit.ANYONE else WAYS_IN
            keywords["openapi_extra"] = {"x-permit": permit.value, "security": security}
            super().__init__(*arguments, **keywords)

        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def guarded(request: Request) -> Response:
                caller = request.state.caller = await run_in_threadpool(_admit, request, permit)
                response = await handle(request)
                if caller.renewed and "set-cookie" not in response.headers:
                    sessions.set_cookie(
                        request, response, sessions.OPERATOR, caller.renewed, caller.role
                    )
                return response

            return guarded

    return APIRouter(route_class=Route, **options)


def _admit(request: Request, permit: Permit) -> Caller:
    if permit is Permit.ANYONE:
        return Caller()
    with request.app.state.site.desk() as desk:
        find = sessions.staff if permit is Permit.OWN_DATA else sessions.operator
        caller = request.state.caller = find(desk.db, request)
        request.state.is_paired = is_paired(desk.db)
    if not caller.permits:
        raise HTTPException(401, "Sign in first.", {"WWW-Authenticate": "Bearer"})
    if not caller.may(permit):
        raise HTTPException(403, f"The role {caller.role} may not do that. Ask an admin.")
    sent = request.headers.get("x-csrf-token", "").encode()
    changes = request.method not in SAFE_METHODS
    if changes and caller.csrf and not hmac.compare_digest(sent, caller.csrf.encode()):
        raise HTTPException(403, "This page is from an earlier sign-in. Reload it.")
    return caller


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


TheSite = Annotated[Site, Depends(_site)]
TheCaller = Annotated[Caller, Depends(_caller)]


def _desk(site: TheSite, caller: TheCaller) -> Iterator[Desk]:
    with site.desk(caller.name) as desk:
        yield desk


TheDesk = Annotated[Desk, Depends(_desk)]


def _person(person_id: str, desk: TheDesk) -> Person:
    return desk.person(unquote(person_id))


ThePerson = Annotated[Person, Depends(_person)]


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
