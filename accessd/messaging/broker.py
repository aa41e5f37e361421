"""One connection to an MQTT 5 broker."""

import queue
import socket
import ssl
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from accessd.config.settings import MqttSettings
from accessd.core.errors import AccessdError
from accessd.messaging import systemd
from accessd.messaging.inbox import Arrival, Inbox

KEEPALIVE_S = 15
ANSWER_TIMEOUT_S = 10
# The largest of ours is someone with 200 faces, under a model with the longest templates.
MAX_PACKET_BYTES = 16_000_000
# A retained message is to be told from a live one, also when it is first published.
AS_PUBLISHED = SubscribeOptions(qos=0, retainAsPublished=True)
LOGIN_REFUSALS = ("Bad user name or password", "Not authorized")


class LoginRefusedError(ConnectionError):
    pass


@dataclass(frozen=True)
class Message:
    topic: str
    payload: str
    retain: bool = False
    expires_s: int | None = None  # a broker then keeps it no longer for a subscriber who is away

    def properties(self) -> Properties | None:
        if self.expires_s is None:
            return None
        properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        properties.MessageExpiryInterval = self.expires_s
        return properties


class Broker:
    """Reads the secrets at once, so that a wrong path stops the start, not the first connection."""

    def __init__(self, settings: MqttSettings) -> None:
        self.host, self.port = settings.host or "", settings.broker_port
        self.username = settings.username
        self.password = settings.password and settings.password.get_secret_value()
        self.tls: ssl.SSLContext | None = None
        if settings.password_file:
            with _reading("password_file", settings.password_file) as path:
                self.password = path.read_text("utf-8-sig").rstrip("\r\n")
        if settings.ca_file:
            with _reading("ca_file", settings.ca_file) as path:
                self.tls = ssl.create_default_context(cafile=path)
        elif settings.uses_tls:
            self.tls = ssl.create_default_context()
        if self.tls and settings.cert_file:
            with _reading("cert_file or mqtt.key_file", settings.cert_file) as path:
                key = settings.key_file and systemd.credential(settings.key_file)
                self.tls.load_cert_chain(path, key, password="")

    def unreachable(self, error: OSError) -> str:
        how = "with TLS (mqtt.tls)" if self.tls else "without TLS"
        return f"cannot reach {self.host}:{self.port} {how}: {error}"


def check_accepted(messages: list[Message], answers: list[ReasonCode]) -> None:
    for message, answer in zip(messages, answers, strict=True):
        if answer.is_failure:
            raise AccessdError(f"the broker refused {message.topic}: {answer}; check its ACL")


def _send_at_once(_client: Client, _userdata: Any, connection: Any) -> None:
    """Nagle's algorithm would add 40 ms to each question and answer."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


@contextmanager
def _reading(key: str, path: Path) -> Iterator[Path]:
    readable = systemd.credential(path)
    try:
        yield readable
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        fix = "Correct the path or the file."
        if readable != path:
            fix += " The service sees a new or changed secret only after a restart."
        elif isinstance(error, PermissionError):
            folders = f"{systemd.SECRETS} ({systemd.HUB_SECRETS} at a hub)"
            fix = f"Keep it in {folders}, which the service and sudo can read."
        raise AccessdError(f"Cannot use mqtt.{key}, {path}: {cause}. {fix}") from error


class Connection:
    """Lasts until its first failure, which raises ConnectionError or another OSError.

    paho would reconnect by itself, but then resend from a queue of its own in memory. With a new
    client each time, the outbox on disk is the only queue.
    """

    def __init__(
        self, broker: Broker, name: str, will: Message | None, on_news: threading.Event
    ) -> None:
        self._answers = answers = queue.SimpleQueue[tuple[int | None, ReasonCode] | None]()
        self.inbox = inbox = Inbox(on_news)
        self._subscribed: set[str] = set()
        self._client = client = Client(
            CallbackAPIVersion.VERSION2,
            # Under the same name we replace a half-dead connection, whose will would come later.
            client_id=name,
            protocol=MQTTProtocolVersion.MQTTv5,
            reconnect_on_failure=False,
        )

        def greeted(client: Client, _u: Any, _flags: Any, code: ReasonCode, limits: Any) -> None:
            # paho ignores this limit, and a broker may hang up on whoever exceeds it.
            most = client.max_inflight_messages
            client._max_inflight_messages = min(most, getattr(limits, "ReceiveMaximum", most))
            answers.put((None, code))

        def lost(*_: Any) -> None:
            answers.put(None)
            on_news.set()

        # None of them may hold `self`: paho closes two of its sockets only when it is freed.
        client.on_connect, client.on_disconnect = greeted, lost
        client.on_publish = lambda _c, _u, mid, code, _p: answers.put((mid, code))
        client.on_message = lambda _c, _u, m: inbox.put(
            Arrival(m.topic, bytes(m.payload), bool(m.retain), time.monotonic())
        )
        client.on_socket_open = _send_at_once
        if will:
            client.will_set(will.topic, will.payload, qos=1, retain=will.retain)
        if broker.username:
            client.username_pw_set(broker.username, broker.password or None)
        if broker.tls:
            client.tls_set_context(broker.tls)
        limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = MAX_PACKET_BYTES
        # With a clean start, no command can wait at the broker while we are away.
        client.connect(broker.host, broker.port, KEEPALIVE_S, clean_start=True, properties=limits)
        client.loop_start()
        try:
            if str(code := self._answer()[1]) in LOGIN_REFUSALS:
                raise LoginRefusedError(f"the broker refused the login: {code}")
            if code.is_failure:
                raise ConnectionError(f"the broker refused the connection: {code}")
        except OSError:
            self.close()
            raise

    def check(self) -> None:
        """paho's thread ends on a packet that it cannot parse, and tells nobody."""
        thread = self._client._thread
        if not (self._client.is_connected() and thread and thread.is_alive()):
            raise ConnectionError("the connection was lost; if often, two doors may share an ID")

    def subscribe(self, topics: Iterable[str]) -> None:
        if new := [topic for topic in topics if topic not in self._subscribed]:
            self._client.subscribe([(topic, AS_PUBLISHED) for topic in new])
            self._subscribed.update(new)

    def publish(self, messages: list[Message]) -> list[ReasonCode]:
        """The broker's answer to each. Only MQTT 5 tells a refused message from an accepted one."""
        self.check()
        ids = [
            self._client.publish(m.topic, m.payload, 1, m.retain, m.properties()).mid
            for m in messages
        ]
        answers = dict(self._answer() for _ in ids)
        return [answers[mid] for mid in ids]

    def deliver(self, messages: list[Message]) -> None:
        check_accepted(messages, self.publish(messages))

    def close(self) -> None:
        """The broker still sends the will, which it would drop after a plain goodbye."""
        self._client.disconnect(ReasonCode(PacketTypes.DISCONNECT, "Disconnect with will message"))
        with suppress(AttributeError):  # paho's, if its thread ends just before it is joined
            self._client.loop_stop()

    def _answer(self) -> tuple[int | None, ReasonCode]:
        try:
            answer = self._answers.get(timeout=ANSWER_TIMEOUT_S)
        except queue.Empty:
            raise ConnectionError("the broker does not answer") from None
        if answer is None:
            raise ConnectionError("the connection was closed")
        return answer
