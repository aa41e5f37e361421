import json
import threading
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from accessd.core.freshness import Stamp
from accessd.messaging.inbox import MAX_WAITING, Arrival, Inbox
from accessd.sync.envelopes import Envelope, RefusedError, Signer, new_key
from accessd.sync.messages import Command

HUB, KEY, TOPIC = Signer(bytes(32)), bytes(range(32)), "accessd/front/command"
COMMAND = Command(command="unlock", for_s=1, by="maria")
PAYLOAD = HUB.sealed(TOPIC, Stamp("hub", 2), Stamp("door", 1), COMMAND, KEY).payload.encode()


def checked(payload, topic=TOPIC, signer=HUB):
    return Envelope.checked(Arrival(topic, payload, False, 0), signer.public_key)


def test_envelope_opens_only_for_its_topic_its_signer_and_its_key():
    assert checked(PAYLOAD).opened(Command, KEY) == COMMAND and b"maria" not in PAYLOAD
    assert checked(PAYLOAD).opened(Command, new_key()) is None
    with pytest.raises(RefusedError, match="misaddressed"):
        checked(PAYLOAD, topic="accessd/back/command")
    with pytest.raises(RefusedError, match="forged"):
        checked(PAYLOAD, signer=Signer(new_key()))


@given(
    st.sampled_from(["topic", "stamp", "echo", "content", "signature"]),
    st.none()
    | st.text()
    | st.integers()
    | st.tuples(st.sampled_from(["hub", "door"]), st.integers(3)),
)
def test_no_field_can_be_changed(field, value):
    with pytest.raises(RefusedError, match="forged"):
        checked(json.dumps(json.loads(PAYLOAD) | {field: value}).encode())


@given(st.binary() | st.integers(0, len(PAYLOAD) - 1).map(lambda end: PAYLOAD[:end]))
def test_any_other_bytes_are_refused(payload):
    with pytest.raises(RefusedError, match="forged"):
        checked(payload)


def test_flood_of_one_topic_is_bounded_and_keeps_no_other_out():
    inbox = Inbox(threading.Event())
    for _ in range(2 * MAX_WAITING):
        inbox.put(Arrival(TOPIC, b"x", False, 0))
        inbox.put(Arrival("accessd/front/set", bytes(1_000_000), False, 0))
    inbox.put(Arrival("accessd/hub/people", b"x", False, 0))
    kinds = Counter(arrival.topic.rpartition("/")[2] for arrival in inbox.take())
    assert kinds == {"command": MAX_WAITING, "set": 16, "people": 1} and not inbox.take()
