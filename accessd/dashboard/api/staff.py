"""Staff, signed in by face and PIN, and their own data."""

import io
from typing import Annotated, Any

from fastapi import Form, HTTPException, Request, Response, UploadFile

from accessd.admin import dossier, erasure
from accessd.admin.desk import Desk
from accessd.core.errors import AccessdError
from accessd.core.events import EventType, Reason
from accessd.core.people import Person, Status
from accessd.core.rights import PIN
from accessd.core.roles import Permit
from accessd.dashboard import sessions
from accessd.dashboard.api.events import described
from accessd.dashboard.api.signin import Session, address_of
from accessd.dashboard.routing import TheCaller, TheDesk, TheSite, attachment, router
from accessd.dashboard.sessions import Caller
from accessd.dashboard.site import Site
from accessd.store import log, people, rights

SNAPSHOT_BYTES = 2_000_000
SNAPSHOT_MEGAPIXELS = 10
ENTRIES = 50
DECISIONS = frozenset({EventType.ACCESS_GRANTED, EventType.ACCESS_DENIED})

anyone, staff = router(Permit.ANYONE, max_body_size=SNAPSHOT_BYTES), router(Permit.OWN_DATA)
ROUTERS = (anyone, staff)


@anyone.post("/me/session")
def sign_in_by_face(
    photo: UploadFile,
    pin: Annotated[str, Form(max_length=40)],
    request: Request,
    response: Response,
    site: TheSite,
    desk: TheDesk,
) -> Session:
    """A browser's picture can be forged, so it counts only with that person's own PIN."""
    address, db = address_of(request), desk.db
    with site.throttle.turn(address):
        try:
            keys = _matched(site, photo.file.read())
        except AccessdError:
            site.throttle.failed(address)
            raise
        # Any face from that address is paused too, or the pause would tell who is enrolled.
        names = [f"faces from {address}", *(f"person {key}" for key in keys)]
        site.throttle.check(*names)
        digest = db.secret.of_pin("".join(pin.split()).rstrip("#"))
        holders = (rights.holder(db, people.get(db, key)) for key in keys)
        holder = next((each for each in holders if each.digests.get(PIN) == digest), None)
        if holder is None or holder.person.status is not Status.ACTIVE:
            site.throttle.failed(address, *names)
            with db.transaction():
                desk.record(EventType.SIGNIN_REFUSED, None, {"address": address})
            raise HTTPException(
                401, "That face and PIN do not go together. Try again, or ask an admin."
            )
        site.throttle.succeeded(names[0], f"person {holder.person.key}")
    with db.transaction():
        desk.record(EventType.SIGNIN_ACCEPTED, holder.person, {"address": address})
        return Session(csrf_token=sessions.begin(db, holder, request, response))


def _matched(site: Site, photo: bytes) -> tuple[int, ...]:
    from accessd.recognition.quality import ADVICE
    from accessd.vision import photos

    image = photos.decode(photo, max_megapixels=SNAPSHOT_MEGAPIXELS)
    with site.pipeline() as pipeline:
        evidence, _ = pipeline.identify(image)
    if evidence.reason in ADVICE:
        raise AccessdError(ADVICE[evidence.reason])
    if evidence.reason is Reason.RECOGNISED and evidence.person_key:
        return (evidence.person_key,)
    return evidence.look_alikes


@staff.get("/me")
def own_record(caller: TheCaller, desk: TheDesk) -> dict[str, Any]:
    """With their latest `entries`."""
    person = _them(caller)
    entries = log.page(desk.db, log.Filter(person.key, types=DECISIONS), size=ENTRIES)
    record = dossier.record(desk, person, is_own=True)
    return record | {"entries": [described(*each) for each in entries.items()]}


@staff.get("/me/export", response_class=Response)
def download_own_data(caller: TheCaller, desk: TheDesk) -> Response:
    return exported(desk, _them(caller), is_own=True)


@staff.delete("/me/faces", status_code=204)
def withdraw_own_consent(caller: TheCaller, desk: TheDesk) -> None:
    erasure.withdraw(desk, _them(caller))


@staff.delete("/me/session", status_code=204)
def sign_out_staff(response: Response, caller: TheCaller, desk: TheDesk) -> None:
    sessions.end(desk.db, caller, response)


def exported(desk: Desk, person: Person, *, is_own: bool = False) -> Response:
    dossier.export(desk, person, archive := io.BytesIO(), is_own=is_own)
    return Response(archive.getvalue(), 200, attachment(f"{person.id}.zip"), "application/zip")


def _them(caller: Caller) -> Person:
    assert caller.person
    return caller.person
