"""One connection, where paho or a broker other than Mosquitto does the unexpected."""

import gc
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from types import SimpleNamespace

import paho.mqtt.client
import pytest

from accessd.config.settings import MqttSettings
from accessd.messaging.broker import Broker, Connection, LoginRefusedError, Message
from tests.support import PATIENCE_S

CONNACK, PUBACK = 0x20, 0x40
RECEIVE_MAXIMUM = 0x21


def connect(port, on_news=None):
    broker = Broker(MqttSettings(host="127.0.0.1", port=port))
    return Connection(broker, "front", None, on_news or threading.Event())


@pytest.fixture
def scripted():
    """A broker that sends a given CONNACK, and acknowledges only when the client falls silent."""

    def serve(connack):
        bursts = []
        with listener.accept()[0] as peer, suppress(ConnectionError):
            peer.recv(1024)
            peer.sendall(bytes([CONNACK, len(connack), *connack]))
            peer.settimeout(0.1)
            waiting = b""
            while True:
                try:
                    if not (more := peer.recv(1024)):
                        break
                    waiting += more
                except TimeoutError:
                    ids = [rest[:2] for rest in waiting.split(b"topic")[1:]]
                    peer.sendall(b"".join(bytes([PUBACK, 2, *each]) for each in ids))
                    bursts.append(len(ids))
                    waiting = b""
        return bursts

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(PATIENCE_S)
        yield lambda *connack: (listener.getsockname()[1], pool.submit(serve, connack))


def test_backlog_keeps_within_the_brokers_receive_maximum(scripted):
    port, bursts = scripted(0, 0, 3, RECEIVE_MAXIMUM, 0, 2)
    with closing(connect(port)) as connection:
        connection.deliver([Message("topic", "")] * 5)
    assert max(bursts.result()) <= 2 and sum(bursts.result()) == 5


@pytest.mark.parametrize(
    ("connack", "words"), [((0, 1), "Unsupported protocol version"), ((0, 0x89, 0), "Server busy")]
)
def test_old_or_busy_broker_is_not_blamed_on_the_password(scripted, connack, words):
    port, _ = scripted(*connack)
    with pytest.raises(ConnectionError, match=words) as error:
        connect(port)
    assert error.type is not LoginRefusedError


def test_closed_connections_hold_no_sockets_until_a_collection(broker):
    broker.start()
    gc.disable()
    try:
        before = len(os.listdir("/proc/self/fd"))
        for _ in range(5):
            connect(broker.port).close()
        assert len(os.listdir("/proc/self/fd")) <= before
    finally:
        gc.enable()


def test_close_survives_pahos_thread_ending_just_before_it_is_joined(broker, monkeypatch):
    may_end = threading.Event()
    connection = connect(broker.start().port, SimpleNamespace(set=lambda: may_end.wait(PATIENCE_S)))
    thread = connection._client._thread

    def current_thread():  # which loop_stop calls between its two looks at the thread
        may_end.set()
        thread.join()
        return threading.current_thread()

    late = SimpleNamespace(current_thread=current_thread)
    monkeypatch.setattr(paho.mqtt.client, "threading", late)
    connection.close()
    assert may_end.is_set()
