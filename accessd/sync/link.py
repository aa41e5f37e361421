"""A paired door's end of the exchange: it reports, and the hub answers, broadcasts and commands."""

import json
import math
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from accessd.admin.desk import Desk
from accessd.admin.standing import Profile, engine_problem
from accessd.core.errors import AccessdError
from accessd.core.events import Reason
from accessd.core.freshness import Peer, Stamp, Stamper
from accessd.messaging import topics
from accessd.messaging.broker import Connection
from accessd.messaging.control import EXPIRES_S, Request, without_ticks
from accessd.messaging.inbox import Arrival
from accessd.messaging.session import Errand
from accessd.store import log, site, uids
from accessd.store.site import Membership
from accessd.sync import replica
from accessd.sync.door import RunningDoor
from accessd.sync.envelopes import Envelope, RefusedError, Signer, new_run
from accessd.sync.messages import (
    EVENTS_AT_ONCE,
    GAP_S,
    HEARTBEAT_S,
    RESEND_S,
    SETTLING_S,
    SILENT_S,
    Answer,
    Call,
    Changes,
    Command,
    DoorStatus,
    Entry,
    Outcome,
    Report,
    Sync,
)
from accessd.sync.refusals import Refusals

FIELDS = tuple(Entry.model_fields)


class Link(Errand):
    def __init__(
        self, desk: Desk, membership: Membership, door: RunningDoor, refusals: Refusals
    ) -> None:
        if membership.door != desk.settings.door.id:
            raise AccessdError(
                f"This door was paired as {membership.door}. Set door.id back, or `accessd unpair`."
            )
        self._desk, self._membership = desk, membership
        self._door, self._refusals = door, refusals
        self._signer = Signer(membership.signing_key)
        profile = Profile.of(desk.settings, engine=desk.settings.recognition.engine_name())
        self._profile = profile.model_dump(mode="json", exclude_none=True)
        self._answered_s, self._site_engine = time.monotonic(), self._profile["engine"]
        self.connected()

    @property
    def problem(self) -> str | None:
        if time.monotonic() - self._answered_s > SILENT_S:
            return (
                "The hub does not answer, so this door may lack a revocation. Check that it runs, "
                "and that `accessd doors list` there has this door."
            )
        return engine_problem(self._membership.door, self._profile["engine"], self._site_engine)

    def subscriptions(self) -> Sequence[str]:
        return self._topic(topics.SYNC), self._topic(topics.COMMAND), topics.PEOPLE

    def connected(self) -> None:
        self._stamper = Stamper(new_run())
        self._hub = Peer(self._stamper)
        self._site_key: bytes | None = None
        self._filed: str | None = None  # until the hub has said
        self._outcome: Outcome | None = None
        self._stranger: Stamp | None = None  # of a hub that may have started anew
        self._reported: Mapping[str, object] = {}
        self._connected_s = time.monotonic()
        self._due_s = self._reported_s = self._resend_s = -math.inf

    def receive(self, arrival: Arrival) -> None:
        try:
            envelope = Envelope.checked(arrival, self._membership.hub_key)
            stamp, now_s = envelope.stamp, time.monotonic()
            if reason := self._hub.refusal(arrival.topic, stamp, envelope.echo, now_s):
                self._not_new(envelope, reason)
            elif arrival.topic == topics.PEOPLE:
                self._broadcast(envelope)
            elif arrival.topic == self._topic(topics.COMMAND):
                self._command(envelope)
            elif sync := envelope.opened(Sync, self._membership.link_key):
                self._sync(sync.content, envelope)
        except RefusedError as refused:
            self._refusals.note(arrival, refused.reason)

    def step(self, connection: Connection) -> float:
        if not (status := self._door.status):
            return GAP_S
        now_s, progress = time.monotonic(), site.progress(self._desk.db)
        may_send_events = self._filed is not None and now_s >= self._resend_s
        events = self._events_after(progress.filed_seq) if may_send_events else []
        if events:
            self._due_s = -math.inf
        elif self._stranger or without_ticks(status) != self._reported:
            self._soon()
        if now_s < self._due_s:
            return self._due_s - now_s
        report = Report(
            status=DoorStatus.model_validate(status),
            profile=self._profile | {key: status[key] for key in ("lockdown", "clock_trusted")},
            position=progress.position,
            filed=self._filed,
            events=events,
            outcome=self._outcome,
            barred=uids.barred(self._desk.db) if progress.lost_mark else {},
            lost_mark=progress.lost_mark,
        )
        # The second, which only introduces us, must not take the place of the first.
        echoes = [self._hub.heard, *([self._stranger] if self._stranger else [])]
        topic, key = self._topic(topics.REPORT), self._membership.link_key
        sealed = self._signer.sealed
        connection.deliver(
            [sealed(topic, self._stamper.stamp(now_s), e, report, key) for e in echoes]
        )
        self._reported, self._reported_s, self._stranger = without_ticks(status), now_s, None
        self._due_s = now_s + HEARTBEAT_S
        if events:
            self._resend_s = now_s + RESEND_S
        return self._due_s - now_s

    def _not_new(self, envelope: Envelope, reason: Reason) -> None:
        if envelope.topic == self._topic(topics.COMMAND):
            raise RefusedError(reason)
        if not self._hub.knows(envelope.stamp):
            sync = envelope.opened(Sync, self._membership.link_key)
            if sync and isinstance(sync.content, Call):
                self._stranger = envelope.stamp
                return
            if time.monotonic() - self._connected_s < SETTLING_S and not self._hub.heard:
                return
        raise RefusedError(reason)

    def _broadcast(self, envelope: Envelope) -> None:
        """One under a new key is no loss: the answer to our report brings the key and the rest."""
        if changes := self._site_key and envelope.opened(Changes, self._site_key):
            self._apply(changes)
        self._soon()

    def _command(self, envelope: Envelope) -> None:
        """Its echo is the nonce: the stamp of a report that this door has only just sent."""
        age_s = self._stamper.age_s(envelope.echo, now_s := time.monotonic())
        if age_s > EXPIRES_S:
            raise RefusedError(Reason.EXPIRED)
        if not (command := envelope.opened(Command, self._membership.link_key)):
            raise RefusedError(Reason.UNREADABLE)
        request = Request(command=command.command, for_s=command.for_s, sent_s=now_s - age_s)
        try:
            self._outcome = Outcome(of=envelope.stamp, saved=self._door.obey(request, command.by))
        except AccessdError as error:
            self._outcome = Outcome(of=envelope.stamp, error=str(error))
        self._due_s = -math.inf

    def _sync(self, content: Call | Answer, envelope: Envelope) -> None:
        if isinstance(content, Call):
            self._due_s = -math.inf
            return
        db, now_s = self._desk.db, time.monotonic()
        self._answered_s = max(self._answered_s, now_s - self._stamper.age_s(envelope.echo, now_s))
        self._site_key, self._site_engine = content.site_key, content.engine
        if content.filed != self._filed:
            self._acknowledged(content.filed)
        before = site.progress(db)
        if content.unknown_mark == before.position.mark:
            with db.transaction():
                replica.start_over(
                    db, before.model_copy(update={"lost_mark": content.unknown_mark})
                )
        elif content.changes:
            self._apply(content.changes)
        if site.progress(db) != before:
            self._due_s = -math.inf

    def _apply(self, changes: Changes) -> None:
        replica.apply(self._desk, changes)
        self._door.read_rights()  # before the hub is told that they are in force

    def _acknowledged(self, event_id: str) -> None:
        """By ID, since a restore on either side makes numbers come round again.

        If this log lacks it, there is no telling what the hub has, and it drops any repeats.
        """
        db = self._desk.db
        progress = site.progress(db)
        if (seq := log.number_of(db, event_id) or progress.joined_seq) != progress.filed_seq:
            with db.transaction():
                site.save_progress(db, site.progress(db).model_copy(update={"filed_seq": seq}))
        self._filed, self._resend_s = event_id, -math.inf

    def _events_after(self, seq: int) -> list[Entry]:
        """A damaged entry is for the audit to find. It must not stop the reports."""
        entries = []
        for *row, detail in uids.events_after(self._desk.db, seq, EVENTS_AT_ONCE):
            with suppress(ValueError, TypeError):
                fields = dict(zip(FIELDS, (*row, json.loads(detail)), strict=True))
                text = json.dumps(fields, ensure_ascii=False)  # a login need not be Unicode
                entries.append(Entry.model_validate_json(text.encode(errors="replace")))
        return entries

    def _soon(self) -> None:
        self._due_s = min(self._due_s, self._reported_s + GAP_S)

    def _topic(self, name: str) -> str:
        return topics.of(self._membership.door, name)
