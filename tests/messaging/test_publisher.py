import threading
from datetime import UTC, datetime, timedelta

import pytest

from accessd.config.settings import MqttSettings
from accessd.core.errors import AccessdError
from accessd.core.events import Event, EventType
from accessd.messaging import systemd
from accessd.messaging.broker import Broker, Connection, Message
from accessd.messaging.publisher import Publisher, StatePublisher
from accessd.messaging.session import Session
from accessd.store import log
from accessd.store.database import Database
from accessd.store.outbox import Outbox
from tests.support import eventually

EVENTS = "accessd/front/event"


class Door:
    def __init__(self, folder, port):
        self.folder, self.port = folder, port
        self.db = Database(folder, outbox=True)
        self.session = None

    def record(self, count=1, age=timedelta()):
        events = [
            Event(datetime.now(UTC) - age, "front", EventType.DOOR_LOCKED) for _ in range(count)
        ]
        with self.db.transaction():
            for event in events:
                log.append(self.db, event)
        return [event.id for event in events]

    def connect(self, **settings):
        broker = Broker(MqttSettings(host="127.0.0.1", port=self.port, **settings))
        self.session, self.state = Session(broker, "front"), StatePublisher("front")
        self.session.start([self.state, Publisher("front", Outbox(Database(self.folder)))])

    def waiting(self):
        return len(Outbox(self.db).oldest(1000))


@pytest.fixture
def door(tmp_path, broker):
    door = Door(tmp_path, broker.port)
    yield door
    if door.session:
        door.session.stop()


def test_backlog_goes_out_once_in_order_marked_late(door, broker):
    old = door.record(250, age=timedelta(hours=4))
    heard = broker.start().listen(EVENTS)
    door.connect()
    eventually(lambda: not door.waiting())
    new = door.record(age=timedelta())
    eventually(lambda: len(heard) > 250)
    assert [event["id"] for event in heard] == old + new
    assert [event["late"] for event in heard] == [True] * 250 + [False]


def test_door_comes_back_after_the_broker_does_with_its_state_and_events(door, broker, caplog):
    broker.start()
    door.connect()
    door.state.state = {"lock": "locked"}
    assert broker.first("accessd/front/availability") == "online"
    broker.stop()
    eventually(lambda: "cannot reach" in caplog.text)
    door.record(3)
    assert door.waiting() == 3
    broker.start()
    eventually(lambda: not door.waiting())
    assert broker.first("accessd/front/state") == {"lock": "locked"}


def test_will_of_a_half_dead_connection_does_not_outlast_the_new_one(door, broker):
    availability = broker.start().listen("accessd/front/availability")
    settings = MqttSettings(host="127.0.0.1", port=broker.port)
    will = Message("accessd/front/availability", "offline", retain=True)
    old = Connection(Broker(settings), "accessd-front", will, threading.Event())
    door.connect()
    eventually(lambda: "online" in availability)
    old.close()
    door.record()
    eventually(lambda: not door.waiting())
    assert broker.first(will.topic) == "online"


def test_event_that_the_broker_refuses_stays_in_the_outbox(door, broker, tmp_path, caplog):
    (tmp_path / "acl").write_text("topic accessd/front/state\ntopic accessd/front/availability\n")
    broker.start("allow_anonymous true", f"acl_file {tmp_path}/acl")
    door.record()
    door.connect()
    eventually(lambda: "check its ACL" in caplog.text)
    assert door.waiting() == 1


def test_events_go_out_over_tls_with_a_password(door, broker, secured):
    def log_in(client):
        client.tls_set(str(secured["ca_file"]), str(secured["cert_file"]))
        client.username_pw_set("front", "sesame")

    heard, ids = broker.listen(EVENTS, log_in), door.record()
    door.connect(**secured)
    assert [event["id"] for event in eventually(lambda: heard)] == ids


@pytest.mark.parametrize(
    ("key", "message"), [("ca_file", "CERTIFICATE_VERIFY_FAILED"), ("password_file", "refused the")]
)
def test_wrong_broker_or_password_sends_nothing(door, secured, tmp_path, caplog, key, message):
    door.record()
    door.connect(**secured | {key: tmp_path / "other.pem"})
    eventually(lambda: message in caplog.text)
    assert door.waiting() == 1


def test_missing_certificate_is_named_at_once(tmp_path):
    with pytest.raises(AccessdError, match=r"mqtt\.ca_file"):
        Broker(MqttSettings(host="127.0.0.1", tls=True, ca_file=tmp_path / "gone"))


def test_no_state_is_published_before_the_door_has_one(door, broker):
    states = broker.start().listen("accessd/front/state")
    door.record()
    door.connect()
    eventually(lambda: not door.waiting())
    door.state.state = {"lock": "locked"}
    assert eventually(lambda: states) == [{"lock": "locked"}]


def test_service_reads_its_secrets_from_systemds_copies(door, secured, tmp_path, monkeypatch):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    secured["password_file"].rename(tmp_path / "secrets_mqtt")
    (tmp_path / "secrets_key").write_bytes(secured["cert_file"].read_bytes())
    secured |= {"password_file": systemd.SECRETS / "mqtt", "key_file": systemd.SECRETS / "key"}
    with pytest.raises(AccessdError, match="only after a restart"):
        door.connect(**secured | {"password_file": systemd.SECRETS / "new"})
    door.record()
    door.connect(**secured)
    eventually(lambda: not door.waiting())
