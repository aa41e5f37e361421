"""The hub's side of pairing."""

from datetime import UTC, datetime

from accessd.admin.desk import Desk
from accessd.admin.standing import engine_problem
from accessd.core.events import EventType, Reason
from accessd.messaging.broker import Message
from accessd.messaging.inbox import Arrival
from accessd.store import site
from accessd.store.site import Door, DoorKeys, Founder, Invitation, Standing
from accessd.sync.envelopes import RefusedError, decrypt, new_key
from accessd.sync.pairing import Join, Welcome, code_key, welcome_message

OWN_PEOPLE = (
    "This door has people of its own, whom the hub's would replace. To begin the site with them, "
    "`accessd restore` a backup of this door on a blank hub. To erase those whom the hub lacks, "
    "pair with --replace."
)
CHANGED = (
    "This door's people or groups have changed since the backup that the hub began with, and a "
    "revocation may be among the changes. Repeat them at the hub, as `accessd events` here lists "
    "them, and pair with --replace."
)


class Reception:
    def __init__(self, desk: Desk, hub_key: bytes, engine: str) -> None:
        self._desk, self._hub_key, self._engine = desk, hub_key, engine
        # A door asks again if the answer is slow, and must get the same one.
        self._answers: dict[str, dict[bytes, Message]] = {}

    def answer(self, door_id: str, arrival: Arrival) -> Message:
        if not (door := site.door(self._desk.db, door_id)) or door.id != door_id:
            raise RefusedError(Reason.UNKNOWN_DOOR)
        if arrival.retained:
            raise RefusedError(Reason.RETAINED)
        code = door.invitation.code if door.invitation else ""
        if not (code and (content := decrypt(code_key(code, arrival.topic), arrival.payload))):
            raise RefusedError(Reason.FORGED)
        try:
            join = Join.model_validate_json(content)
        except ValueError:
            raise RefusedError(Reason.UNREADABLE) from None
        answers = self._answers.setdefault(code, {})
        if join.reply_key not in answers:
            answers[join.reply_key] = welcome_message(door.id, code, join, self._admit(door, join))
        return answers[join.reply_key]

    def _admit(self, door: Door, join: Join) -> Welcome:
        desk, db = self._desk, self._desk.db
        with db.transaction():
            if site.door(db, door.id) != door:  # it has just been removed, or given a new code
                raise RefusedError(Reason.UNKNOWN_DOOR)
            founder = hub.founder if (hub := site.hub(db)) else None
            founder = founder if founder and founder.door == door.id else None
            if refusal := self._refusal(door, join, founder):
                detail = {"door_id": door.id, "message": refusal}
                desk.record(EventType.SITE_DOOR_REFUSED, None, detail)
                return Welcome(refusal=refusal)
            if door.invitation and not door.invitation.used_by:
                door = self._paired(door, door.invitation, join, founder)
                site.save_door(db, door)
                desk.record(EventType.SITE_DOOR_PAIRED, None, {"door_id": door.id})
        assert door.keys
        return Welcome(
            hub_key=self._hub_key,
            link_key=door.keys.link_key,
            shared_key=db.secret.shared_key,
            filed=door.standing.filed,
        )

    def _paired(
        self, door: Door, invitation: Invitation, join: Join, founder: Founder | None
    ) -> Door:
        standing = door.standing
        if join.hub_key != self._hub_key:
            begins_after = founder.last_event if founder else join.last_event
            standing = Standing(filed=standing.filed or begins_after)
        return Door(
            id=door.id,
            username=door.username,
            invitation=invitation.model_copy(update={"used_by": join.public_key}),
            keys=DoorKeys(public_key=join.public_key, link_key=new_key()),
            # As not yet heard from, so that its first report is saved and spends the code.
            standing=standing.model_copy(update={"heard": None}),
        )

    def _refusal(self, door: Door, join: Join, founder: Founder | None) -> str | None:
        if not door.invitation or door.invitation.until < datetime.now(UTC):
            return f"The code has expired. `accessd doors add {door.id}` gives another."
        if door.invitation.used_by not in (None, join.public_key):
            return f"The code has been used. `accessd doors add {door.id} --again` gives another."
        if problem := engine_problem(door.id, join.engine, self._engine):
            return problem
        if join.replace or not join.has_people or join.hub_key == self._hub_key:
            return None
        if founder is None:
            return OWN_PEOPLE
        return None if founder.revisions == join.revisions else CHANGED
