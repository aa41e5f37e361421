"""The application: its routes, and its errors in words."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from accessd.core.errors import AccessdError, NotFoundError, ReadOnlyError
from accessd.dashboard import live, pages, sessions
from accessd.dashboard.api import (
    accounts,
    doors,
    events,
    faces,
    groups,
    imports,
    people,
    signin,
    staff,
    views,
)
from accessd.dashboard.guards import Guards
from accessd.dashboard.rendering import render
from accessd.dashboard.site import Site
from accessd.dashboard.words import without_commands
from accessd.messaging.control import NotRunningError
from accessd.store.database import StoreError

MAX_BODY_BYTES = 64_000  # unless a router allows more
API = (signin, doors, events, people, faces, imports, groups, accounts, staff, views)
SECURITY = {
    "token": {"type": "http", "scheme": "bearer"},
    "cookie": {"type": "apiKey", "in": "cookie", "name": sessions.OPERATOR},
}
STATUSES = {
    ReadOnlyError: 409,
    NotFoundError: 404,
    StoreError: 503,
    NotRunningError: 503,
    AccessdError: 400,
}


def create_app(site: Site, hosts: Collection[str]) -> Guards:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        site.uploads.discard()

    app = FastAPI(
        lifespan=lifespan,
        title="accessd",
        version=version("accessd"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # both of FastAPI's viewers come from a CDN
        redoc_url=None,
        max_body_size=MAX_BODY_BYTES,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.site = site
    for module in API:
        for router in module.ROUTERS:
            app.include_router(router, prefix="/api", tags=[module.__name__.rpartition(".")[2]])
    for router in (*pages.ROUTERS, *live.ROUTERS):
        app.include_router(router, include_in_schema=False)
    app.mount("/static/views", StaticFiles(packages=[("accessd.explaining", "static")]))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (AccessdError, HTTPException, RequestValidationError, UnicodeEncodeError):
        app.add_exception_handler(kind, _explain)

    def openapi() -> dict[str, Any]:
        schema = FastAPI.openapi(app)
        schema["components"]["securitySchemes"] = SECURITY
        return schema

    app.openapi = openapi  # type: ignore[method-assign]
    return Guards(app, hosts)


def _explain(request: Request, error: Exception) -> Response:
    headers = None
    match error:
        case HTTPException():
            status, words, headers = error.status_code, error.detail, error.headers
        case RequestValidationError():  # without the value, which may be a password
            problems = (f"{each['loc'][-1]}: {each['msg']}." for each in error.errors()[:5])
            status, words = 422, " ".join(problems).replace("Value error, ", "")
        case UnicodeEncodeError():
            status, words = 422, "Some of that text is not Unicode."
        case _:
            status = next(code for kind, code in STATUSES.items() if isinstance(error, kind))
            words = without_commands(str(error))
    if request.method != "GET" or request.url.path.startswith(("/api/", "/live")):
        return JSONResponse({"detail": words}, status, headers)
    if status == 401 and request.url.path == "/me":
        return RedirectResponse("/me/sign-in", 303)
    if status == 401:
        wanted = request.scope["raw_path"].decode("latin-1") + f"?{request.url.query}".rstrip("?")
        return RedirectResponse(f"/sign-in?next={quote(wanted)}", 303)
    return render(request, "error", status, words=words, status=status)
