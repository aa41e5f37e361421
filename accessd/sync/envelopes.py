"""A message as the broker sees it: encrypted, stamped, addressed and signed."""

import base64
import json
import secrets
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import ValidationError

from accessd.core.events import Reason
from accessd.core.freshness import Stamp
from accessd.messaging.broker import Message
from accessd.messaging.inbox import Arrival
from accessd.store.secret import KEY_BYTES
from accessd.store.site import F, Form


class RefusedError(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


def new_key() -> bytes:
    return secrets.token_bytes(KEY_BYTES)


def new_run() -> str:
    return secrets.token_hex(8)


def encrypt(key: bytes, content: bytes) -> str:
    return Fernet(base64.urlsafe_b64encode(key)).encrypt(content).decode()


def decrypt(key: bytes, token: str | bytes) -> bytes | None:
    try:
        return Fernet(base64.urlsafe_b64encode(key)).decrypt(token)
    except (InvalidToken, ValueError):
        return None


class Envelope(Form):
    topic: str
    stamp: Stamp
    echo: Stamp | None
    content: str
    signature: bytes = b""

    @classmethod
    def checked(cls, arrival: Arrival, public_key: bytes) -> Self:
        """Who made it, and for which topic. Whether it is new is for a `Peer` to say."""
        if arrival.retained:
            raise RefusedError(Reason.RETAINED)
        try:
            envelope = cls.model_validate_json(arrival.payload)
            key = Ed25519PublicKey.from_public_bytes(public_key)
            key.verify(envelope.signature, envelope.signed_part())
        except (ValueError, InvalidSignature):
            raise RefusedError(Reason.FORGED) from None
        if envelope.topic != arrival.topic:
            raise RefusedError(Reason.MISADDRESSED)
        return envelope

    def signed_part(self) -> bytes:
        return f"{json.dumps([self.topic, self.stamp, self.echo])}\n{self.content}".encode()

    def opened(self, kind: type[F], key: bytes) -> F | None:
        """None if it is under another key."""
        if (content := decrypt(key, self.content)) is None:
            return None
        try:
            return kind.model_validate_json(content)
        except ValidationError:
            raise RefusedError(Reason.UNREADABLE) from None


class Signer:
    def __init__(self, private_key: bytes) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(private_key)
        self.public_key = self._key.public_key().public_bytes_raw()

    def sealed(
        self, topic: str, stamp: Stamp, echo: Stamp | None, form: Form, key: bytes
    ) -> Message:
        content = encrypt(key, form.model_dump_json().encode())
        envelope = Envelope(topic=topic, stamp=stamp, echo=echo, content=content)
        signature = self._key.sign(envelope.signed_part())
        return Message(
            topic, envelope.model_copy(update={"signature": signature}).model_dump_json()
        )
