"""What systemd and the door tell each other."""

import contextlib
import os
import socket
import subprocess
from pathlib import Path

from accessd.core.errors import AccessdError

UNITS = {"door": "accessd", "hub": "accessd-hub"}
SECRETS, HUB_SECRETS = Path("/etc/accessd/secrets"), Path("/etc/accessd-hub/secrets")


def notify(state: str) -> None:
    """Never waits. Outside systemd there is nobody to tell."""
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        abstract = address.startswith("@")
        sender.sendto(
            state.encode(), socket.MSG_DONTWAIT, f"\0{address[1:]}" if abstract else address
        )


def credential(path: Path) -> Path:
    """The service cannot enter the folder of secrets, and is handed a copy of each as it starts."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    is_handed = folder and path.parent in (SECRETS, HUB_SECRETS)
    return Path(str(folder), f"{SECRETS.name}_{path.name}") if is_handed else path


def unit_for(config: Path, name: str = UNITS["door"]) -> dict[str, str]:
    """The unit's properties, if it is installed and runs with these settings."""
    unit: dict[str, str] = {}
    for line in _output("systemctl", "show", name):
        key, _, value = line.partition("=")
        # A property with several commands has a line for each.
        unit[key] = f"{unit[key]} {value}" if key in unit else value
    ours = f"ACCESSD_CONFIG={config.resolve()}" in unit.get("Environment", "").split()
    return unit if ours else {}


def control(verb: str) -> None:
    command = ["systemctl", "--no-ask-password", verb, UNITS["door"]]
    if subprocess.run(command, capture_output=True, check=False).returncode:
        raise AccessdError(f"Cannot {verb} the door. Use sudo, or see `accessd doctor`.")


def last_error(name: str) -> str | None:
    """What the door said when it last gave up, if this user may read the journal."""
    lines = _output("journalctl", "--unit", name, "--lines", "30", "--output", "cat", "--quiet")
    errors = [line.removeprefix("Error: ") for line in lines if line.startswith("Error: ")]
    return errors[-1] if errors else None


def _output(*command: str) -> list[str]:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=20, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return []
    return done.stdout.splitlines()
