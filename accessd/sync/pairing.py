"""Pairing. A code from the hub, typed at the door, lets each learn the other's key."""

import hashlib
import secrets
import threading
import time
from contextlib import closing

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from accessd.admin import doors
from accessd.admin.desk import Desk
from accessd.core.errors import AccessdError
from accessd.core.events import EventType
from accessd.messaging import topics
from accessd.messaging.broker import Broker, Connection, Message
from accessd.store import log, people, rights, site
from accessd.store.site import Form, Membership, Progress
from accessd.sync import replica
from accessd.sync.envelopes import Signer, decrypt, encrypt, new_key

SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
WAIT_S, ASK_EVERY_S = 10.0, 2.0


class Join(Form):
    public_key: bytes
    reply_key: bytes  # used once, so that a code which leaks later opens nothing
    engine: str
    has_people: bool
    revisions: tuple[int, int]  # of its people and its groups
    hub_key: bytes | None  # of the hub that it is paired with now
    replace: bool
    last_event: str


class Welcome(Form):
    refusal: str | None = None
    hub_key: bytes = b""
    link_key: bytes = b""
    shared_key: bytes = b""
    filed: str = ""


def code_key(code: str, topic: str) -> bytes:
    return hashlib.sha256(f"{topic} {code}".encode()).digest()


def welcome_message(door_id: str, code: str, join: Join, welcome: Welcome) -> Message:
    topic = topics.of(door_id, topics.WELCOME)
    reader = X25519PublicKey.from_public_bytes(join.reply_key)
    content = SUITE.encrypt(welcome.model_dump_json().encode(), reader)
    return Message(topic, encrypt(code_key(code, topic), content))


def pair(desk: Desk, typed_code: str, *, replace: bool = False) -> None:
    settings, db, door_id = desk.settings, desk.db, desk.settings.door.id
    if settings.is_hub:
        raise AccessdError("These are the hub's settings. Run that at the door.")
    if not settings.mqtt.host:
        raise AccessdError(
            "The door has no broker. Set mqtt.host to the hub's, and reload the door."
        )
    code, before = doors.read_code(typed_code), site.membership(db)
    signing_key, reply_key, revisions = new_key(), X25519PrivateKey.generate(), site.revisions(db)
    join = Join(
        public_key=Signer(signing_key).public_key,
        reply_key=reply_key.public_key().public_bytes_raw(),
        engine=settings.recognition.engine_name(),
        has_people=bool(people.count(db)),
        revisions=revisions,
        hub_key=before.hub_key if before else None,
        replace=replace,
        last_event=log.newest_id(db),
    )
    welcome = _ask(Broker(settings.mqtt), door_id, code, join, reply_key)
    if welcome.refusal:
        raise AccessdError(f"The hub refuses. {welcome.refusal}")
    with db.transaction():
        if not (before or replace) and site.revisions(db) != revisions:
            raise AccessdError("The door's people have just been changed. Pair it with a new code.")
        if welcome.shared_key != db.secret.shared_key:
            rights.void_everything(db)
        db.share_key(welcome.shared_key)
        keys = {"hub_key": welcome.hub_key, "link_key": welcome.link_key}
        site.save_membership(db, Membership(door=door_id, signing_key=signing_key, **keys))
        if join.hub_key != welcome.hub_key:
            filed_seq = log.number_of(db, welcome.filed) or log.number_of(db, join.last_event) or 0
            replica.start_over(db, Progress(joined_seq=filed_seq, filed_seq=filed_seq))
        desk.record(EventType.SITE_JOINED, None)


def unpair(desk: Desk) -> None:
    with desk.db.transaction():
        if not site.is_paired(desk.db):
            raise AccessdError("This is not a paired door, so nothing has changed.")
        site.save_membership(desk.db, None)
        for person in people.everyone(desk.db):  # it has not seen their entries at other doors
            people.set_active_on(desk.db, person, None)
        desk.record(EventType.SITE_LEFT, None)


def _ask(broker: Broker, door_id: str, code: str, join: Join, key: X25519PrivateKey) -> Welcome:
    """Under a name of its own and with no will, or it would cut the running door off."""
    asking, answers = (topics.of(door_id, name) for name in (topics.JOIN, topics.WELCOME))
    message = Message(asking, encrypt(code_key(code, asking), join.model_dump_json().encode()))
    name, news = f"accessd-pair-{secrets.token_hex(4)}", threading.Event()
    deadline_s, ask_s = time.monotonic() + WAIT_S, 0.0
    try:
        with closing(Connection(broker, name, None, news)) as connection:
            connection.subscribe([answers])
            while (now_s := time.monotonic()) < deadline_s:
                if now_s >= ask_s:
                    connection.deliver([message])
                    ask_s = now_s + ASK_EVERY_S
                news.wait(ask_s - now_s)
                news.clear()
                for arrival in connection.inbox.take():
                    if welcome := _opened(decrypt(code_key(code, answers), arrival.payload), key):
                        return welcome
    except OSError as error:
        raise AccessdError(
            f"accessd {broker.unreachable(error)}. See `accessd doctor broker`."
        ) from None
    except AccessdError as error:
        raise AccessdError(
            f"Cannot pair: {error}. `accessd doors acl` at the hub prints one."
        ) from None
    raise AccessdError(
        f"The hub does not answer. This door's door.id is {door_id}: if the code was made for "
        "another ID, change that. Check too that it is the latest code, and that the hub runs on "
        "the same broker."
    )


def _opened(content: bytes | None, key: X25519PrivateKey) -> Welcome | None:
    """None for an answer to an earlier try."""
    try:
        return Welcome.model_validate_json(SUITE.decrypt(content, key)) if content else None
    except InvalidTag:
        return None
