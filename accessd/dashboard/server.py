"""Serving the dashboard: to this machine alone, unless the way to it is encrypted."""

import contextlib
import errno
import os
import socket
import ssl
from collections.abc import Callable
from ipaddress import ip_address
from pathlib import Path

import uvicorn

from accessd.admin import accounts
from accessd.core.errors import AccessdError
from accessd.core.roles import Kind
from accessd.dashboard import certificate
from accessd.dashboard.app import create_app
from accessd.dashboard.site import Site
from accessd.messaging import systemd

NICENESS = 15  # behind the controller and the recognizer
STOP_WAIT_S = 3
FIRST_ADMIN = (
    "Nobody can sign in yet. Make the first admin: `accessd operators add NAME --role admin`."
)


def serve(config: Path, port: int | None, say: Callable[[str], None]) -> None:
    os.nice(NICENESS)
    site = Site(config)
    wanted, own = site.settings.dashboard, certificate.path(site.settings.state_dir)
    cert_file = wanted.cert_file or (own if own.exists() else None)
    everywhere = "::" if socket.has_dualstack_ipv6() else "0.0.0.0"
    address = wanted.listen or ip_address(everywhere if cert_file else "127.0.0.1")
    if not (address.is_loopback or cert_file or wanted.tls_proxy):
        raise AccessdError(
            f"On {address}, passwords and faces would cross the network in the clear. Run "
            "`accessd dashboard certificate`, or set dashboard.tls_proxy."
        )
    with site.desk() as desk:
        has_operators = bool(accounts.of_kind(desk.db, Kind.OPERATOR))
    server = uvicorn.Config(
        create_app(site, certificate.names(site.settings)),
        ssl_certfile=cert_file and systemd.credential(cert_file),
        ssl_keyfile=wanted.key_file and systemd.credential(wanted.key_file),
        proxy_headers=bool(wanted.tls_proxy),
        forwarded_allow_ips=[str(wanted.tls_proxy), f"::ffff:{wanted.tls_proxy}"],
        log_level="warning",  # a request's address may hold an ID or a name
        server_header=False,
        timeout_graceful_shutdown=STOP_WAIT_S,
        ws="none",
    )
    try:
        server.load()
    except (OSError, ssl.SSLError) as error:
        raise AccessdError(
            f"Cannot use the certificate {cert_file}: {error.strerror}. It and its key must be "
            "readable, in PEM, and belong together."
        ) from error
    with _listener(str(address), wanted.port if port is None else port) as listener:
        host = f"{socket.gethostname()}.local" if address.is_unspecified else str(address)
        host = f"[{host}]" if ":" in host else host
        say(
            f"The dashboard is at http{'s' * bool(cert_file)}://{host}:{listener.getsockname()[1]}/"
        )
        if not has_operators:
            say(FIRST_ADMIN)
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(server).run([listener])


def _listener(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server(
            (address, port), family=family, dualstack_ipv6=address == "::"
        )
    except OSError as error:
        fix = (
            "Correct dashboard.listen."
            if error.errno == errno.EADDRNOTAVAIL
            else "Give another --port."
        )
        cause = os.strerror(error.errno or 0)
        raise AccessdError(f"Cannot listen on {address}, port {port}: {cause}. {fix}") from error
    # Connections inherit it. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
