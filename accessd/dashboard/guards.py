"""What every request must pass, and the headers of every answer."""

import ipaddress
from collections.abc import Collection
from urllib.parse import unquote, urlsplit

from fastapi.responses import JSONResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

SAFE_METHODS = ("GET", "HEAD")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(self), microphone=(), geolocation=()",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guards:
    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app, self._hosts = app, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                # Faces and movements must not stay in a shared computer's cache.
                caching = "no-cache" if scope["path"].startswith("/static/") else "no-store"
                MutableHeaders(scope=message).update(HEADERS | {"Cache-Control": caching})
            await send(message)

        app = self._app
        if scope["type"] == "http":
            # An ID may hold a slash, so that stays escaped until the route has been chosen.
            parts = (unquote(part) for part in scope["raw_path"].decode("latin-1").split("/"))
            scope["path"] = "/".join(p.replace("%", "%25").replace("/", "%2F") for p in parts)
            if refusal := self._refusal(scope):
                app = JSONResponse({"detail": refusal[1]}, refusal[0])
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._is_ours(host):
            return 400, "The dashboard is not known by that name. Add it to dashboard.hosts."
        if scope["scheme"] != "https" and not _is_loopback((scope["client"] or ("",))[0]):
            return 400, "Use https. A proxy must send X-Forwarded-Proto, from dashboard.tls_proxy."
        site = headers.get("sec-fetch-site")
        foreign = (
            site != "same-origin" if site else origin not in (None, f"{scope['scheme']}://{host}")
        )
        if scope["method"] not in SAFE_METHODS and foreign:
            return 403, "Another site's page may not use the dashboard."
        return None

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at us, but it cannot be one of our addresses."""
        try:
            name = (urlsplit(f"//{host}").hostname or "").rstrip(".")
            return name in self._hosts or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False
