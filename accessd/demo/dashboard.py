"""The real dashboard, on the demo's door."""

import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from accessd.admin.desk import Desk
from accessd.core.errors import AccessdError
from accessd.core.roles import Role
from accessd.demo import stage

OPERATOR = "admin"


@contextmanager
def serving(desk: Desk) -> Iterator[str]:
    """Gives the words that say how to get in."""
    from accessd.admin import accounts  # it needs an extra, which the rest of the demo does not

    password = "-".join(secrets.token_hex(2) for _ in range(4))
    accounts.add_operator(desk, OPERATOR, Role.ADMIN, password)
    config = desk.settings.state_dir / stage.SETTINGS
    command = [sys.executable, "-P", "-m", "accessd", "-c", str(config), "dashboard", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            if not (address := server.stdout.readline().strip()):
                raise AccessdError("The dashboard did not start, for the reason above.")
            yield f"{address}\n  Sign in as {OPERATOR}, with the password {password}"
        finally:
            server.terminate()
