"""Every route, with every role and with none."""

import re

from fastapi.routing import iter_route_contexts

from accessd.dashboard.app import create_app
from accessd.dashboard.site import Site
from tests.support import ORL
from tests.web import add_operators

OPERATORS = {"viewer", "guard", "admin"}
WATCHERS = OPERATORS | {"viewer token", "guard token", "admin token"}
GUARDS = {"guard", "admin", "guard token", "admin token"}
ADMINS = {"admin", "admin token"}
EVERYONE = WATCHERS | {"hr token", "staff", "staff as a token", "nobody"}
# Written out by hand, so that a route cannot vouch for itself.
ALLOWED = (
    (
        EVERYONE,
        """GET /api/openapi.json, POST /api/session, POST /api/me/session, GET /sign-in,
        GET /me/sign-in, GET /healthz""",
    ),
    (
        WATCHERS,
        """GET /, GET /live, GET /history, GET /history/{event_id}, GET /traffic, GET /api/doors,
        GET /api/events, GET /api/events.csv, GET /api/events/{event_id}, GET /api/traffic""",
    ),
    (
        GUARDS,
        """POST /api/doors/{door}/{command}, GET /api/doors/{door}/camera,
        GET /api/events/{event_id}/snapshot""",
    ),
    (
        GUARDS | {"hr token"},
        """GET /people, GET /people/{person_id}, GET /groups, GET /api/people, GET /api/groups,
        GET /api/people/{person_id}, GET /api/people/{person_id}/faces/{number}""",
    ),
    (
        ADMINS | {"hr token"},
        """GET /add-person, GET /import, POST /api/people, PATCH /api/people/{person_id},
        DELETE /api/people/{person_id}, PUT /api/people/{person_id}/status,
        POST /api/people/{person_id}/pin, PUT /api/people/{person_id}/card,
        DELETE /api/people/{person_id}/credentials/{kind}, POST /api/photos/check,
        POST /api/people/{person_id}/faces, DELETE /api/people/{person_id}/faces, POST /api/imports,
        POST /api/imports/{import_id}/photos, POST /api/imports/{import_id}/run,
        GET /api/jobs/{job_id}""",
    ),
    (
        ADMINS,
        """GET /investigate, POST /api/searches, POST /api/clock/confirm, POST /api/audit/verify,
        GET /api/people/{person_id}/export, POST /api/people/{person_id}/faces/at-door,
        DELETE /api/erasures/{person_id}, POST /api/groups, PUT /api/groups/{name},
        DELETE /api/groups/{name}, GET /map, GET /api/map.csv, POST /api/explanations""",
    ),
    (
        {"admin"},
        """GET /api/operators, POST /api/operators, PATCH /api/operators/{name},
        DELETE /api/operators/{name}, GET /api/tokens, POST /api/tokens,
        DELETE /api/tokens/{name}""",
    ),
    (OPERATORS, "GET /settings, PUT /api/session/password, DELETE /api/session"),
    (
        {"staff"},
        "GET /me, GET /api/me, GET /api/me/export, DELETE /api/me/faces, DELETE /api/me/session",
    ),
)
ROUTES = {route.strip(): roles for roles, routes in ALLOWED for route in routes.split(",")}


def test_the_table_has_every_route(site):
    app = create_app(Site(site.config), ())._app
    routes = [
        each for each in iter_route_contexts(app.routes) if not each.path.startswith("/static")
    ]
    assert {f"{m} {each.path}" for each in routes for m in each.methods - {"HEAD"}} == set(ROUTES)


def test_each_route_admits_its_roles_and_no_other(site, web):
    add_operators(site, "viewer", "guard")
    site.enrol("s5")
    clients = {role: web.client(role) for role in OPERATORS} | {"nobody": web.client()}
    for role in ("viewer", "guard", "hr", "admin"):
        token = site.json("tokens", "add", f"{role} token", "--role", role)[0]["token"]
        clients[f"{role} token"] = web.client(token=token)
    staff = clients["staff"] = web.client()
    photo, pin = {"photo": ORL["s5"][5].read_bytes()}, {"pin": site.pin("s5")}
    staff.headers["X-CSRF-Token"] = staff.post("/api/me/session", files=photo, data=pin).json()[
        "csrf_token"
    ]
    # Neither as a token nor under the operators' cookie does a staff JWT count.
    clients["staff as a token"] = web.client(token=(jwt := staff.cookies["accessd_staff"]))
    staff.cookies.set("accessd_operator", jwt)
    assert set(clients) == EVERYONE
    for route, roles in ROUTES.items():
        method, path = route.split()
        for role, client in clients.items():
            status = client.request(method, re.sub("{.*?}", "x", path)).status_code
            assert (status not in (303, 401, 403)) == (role in roles), (route, role, status)
            assert status < 500 or path == "/healthz", (route, role)
