"""Telling systemd that the door is up, and still alive."""

import contextlib
import os
import socket


def notify(state: str) -> None:
    """Never waits. Outside systemd there is nobody to tell."""
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        abstract = address.startswith("@")
        sender.sendto(
            state.encode(), socket.MSG_DONTWAIT, f"\0{address[1:]}" if abstract else address
        )
