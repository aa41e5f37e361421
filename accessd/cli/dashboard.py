"""`dashboard`: serving it, and its certificate."""

import importlib.util
from ipaddress import ip_address
from typing import Any

import click

from accessd.cli.common import (
    Group,
    config_option,
    json_option,
    load_settings,
    note,
    report,
    required_config_path,
)

NEEDED = ("argon2", "fastapi", "jinja2", "jwt", "python_multipart", "uvicorn")


class DashboardGroup(Group):
    """Its commands need the dashboard extra."""

    def invoke(self, ctx: click.Context) -> Any:
        if not all(map(importlib.util.find_spec, NEEDED)):
            raise click.ClickException(
                "It needs the dashboard's libraries: pip install '.[dashboard]'."
            )
        return super().invoke(ctx)


@click.group(cls=DashboardGroup, invoke_without_command=True)
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="[default: dashboard.port, or 8080]"
)
@config_option
def dashboard(port: int | None) -> None:
    """Serve the web application, until stopped."""
    if click.get_current_context().invoked_subcommand is None:
        from accessd.dashboard.server import serve

        serve(required_config_path().absolute(), port, lambda words: report(False, {}, words))


@dashboard.command()
@click.argument("addresses", metavar="[ADDRESS]...", nargs=-1)
@config_option
@json_option
def certificate(addresses: tuple[str, ...], as_json: bool) -> None:
    """Make a self-signed certificate, with which the dashboard serves the whole network.

    It holds this machine's name, those in dashboard.hosts, and any IP addresses that you give.
    """
    from accessd.dashboard import certificate

    settings = load_settings()
    try:
        parsed = [ip_address(each) for each in addresses]
    except ValueError:
        raise click.UsageError("Give only IP addresses. Names go in dashboard.hosts.") from None
    digest, file = certificate.make(settings, parsed), certificate.path(settings.state_dir)
    report(as_json, {"file": str(file), "sha256": digest}, f"Wrote {file}.\nSHA-256: {digest}")
    if settings.dashboard.cert_file not in (None, file):
        note("To use it, first take dashboard.cert_file and key_file out of the settings.")
    where = settings.dashboard.listen or "every address"
    note(
        f"Restart the dashboard. It then answers on {where}, by https. Browsers will warn "
        "once: go on only if they show that SHA-256."
    )
