"""Whether the broker can be reached, and takes the door's login."""

import ssl
import threading
import uuid
from collections.abc import Iterator

from accessd.core.errors import AccessdError
from accessd.doctor.findings import FAILED, OK, SKIPPED, Door, Finding
from accessd.messaging.broker import Broker, Connection, LoginRefusedError

WHERE = "Check mqtt.host, mqtt.port and mqtt.tls, and that the broker is up and speaks MQTT 5."
FIXES = {
    LoginRefusedError: "Check mqtt.username and the password.",
    ssl.SSLCertVerificationError: "Check mqtt.ca_file, the name in mqtt.host, and the clock.",
}


def broker(door: Door) -> Iterator[Finding]:
    if not door.settings.mqtt.host:
        yield Finding(SKIPPED, "The settings name none, and the door needs none.")
        return
    problem = door.status.get("broker_problem")
    try:
        finding = _log_in(Broker(door.settings.mqtt))
    except AccessdError as error:
        if not (door.status and isinstance(error.__cause__, PermissionError)):
            raise
        finding = Finding(OK, "The running door has no trouble with it.")
    # Only the door itself finds out that the ACL refuses its events.
    if problem and finding.result is OK:
        fix = "If that is mended, or a secret has changed, restart the door."
        finding = Finding(FAILED, f"The running door says: {problem.rstrip('.')}. {fix}")
    yield finding


def _log_in(target: Broker) -> Finding:
    """Under a name of its own and with no will, or it would cut the running door off."""
    name = f"accessd-doctor-{uuid.uuid4().hex[:8]}"
    try:
        Connection(target, name, None, threading.Event()).close()
    except OSError as error:
        return Finding(
            FAILED, f"accessd {target.unreachable(error)}. {FIXES.get(type(error), WHERE)}"
        )
    return Finding(OK, f"{target.host}:{target.port} takes the login.")
