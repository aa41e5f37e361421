"""Enrolling faces, showing them, and searching by one. The vision libraries load at first use."""

import base64
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import unquote

from fastapi import Form, Response, UploadFile
from pydantic import BaseModel

from accessd.admin import erasure, rights
from accessd.admin.consent import Consent
from accessd.admin.desk import Desk
from accessd.core.errors import AccessdError, NotFoundError
from accessd.core.roles import Permit
from accessd.dashboard.jobs import Job
from accessd.dashboard.routing import UPLOADS, TheCaller, TheDesk, ThePerson, TheSite, router
from accessd.dashboard.site import Site
from accessd.dashboard.words import without_commands
from accessd.store import faces

if TYPE_CHECKING:
    from accessd.admin.enrolment import Enroller, Outcome

readers, managers = router(Permit.READ_PEOPLE), router(Permit.MANAGE_PEOPLE, **UPLOADS)
admins = router(Permit.MANAGE_SITE, **UPLOADS)
ROUTERS = (readers, managers, admins)

FACES = "/people/{person_id}/faces"


class Enrolment(BaseModel):
    consent: str
    notice: str | None = None
    replace: bool = False
    look_alike: bool = False


class PhotoEnrolment(Enrolment):
    photos: list[UploadFile]
    name: str | None = None


@readers.get(f"{FACES}/{{number}}", response_class=Response)
def get_face(number: int, person: ThePerson, desk: TheDesk) -> Response:
    """The stored crop, counted from 1."""
    if not 0 < number <= len(stored := faces.of_person(desk.db, person.key)):
        raise NotFoundError("They have no such face.")
    if not stored[number - 1].crop:
        raise NotFoundError("The hub keeps their picture, and this door only the template.")
    return Response(stored[number - 1].crop, media_type="image/jpeg")


@managers.post("/photos/check")
def check_photo(photo: UploadFile, site: TheSite, desk: TheDesk) -> dict[str, Any]:
    """Whether it is fit to enrol from, with the crop that would be kept. Nothing is saved."""
    from accessd.admin.portraits import Upload

    with _enroller(site, desk) as enroller:
        portraits, refusals = enroller.examine([Upload("", photo.file.read())], ())
    if refusals:
        return {"usable": False, "reason": refusals[0].reason, "message": refusals[0].message}
    return {"usable": True, "crop": _data_url(portraits[0].crop)}


@managers.post(FACES)
def enrol_from_photos(
    person_id: str,
    form: Annotated[PhotoEnrolment, Form(media_type="multipart/form-data")],
    response: Response,
    site: TheSite,
    desk: TheDesk,
) -> dict[str, Any]:
    """As `accessd enroll`: it adds the person if they are new, and saves all photos or none."""
    from accessd.admin.portraits import Upload

    consent = Consent.stated(form.consent, form.notice)
    photos = [Upload(each.filename or "photo", each.file.read()) for each in form.photos]
    with _enroller(site, desk) as enroller:
        outcome = enroller.enrol(
            unquote(person_id),
            form.name,
            photos,
            consent,
            replace_faces=form.replace,
            look_alike=form.look_alike,
        )
    if outcome.result != "refused":
        return told(outcome)
    response.status_code = 400
    return told(outcome) | {"detail": _why_refused(outcome)}


@admins.post(f"{FACES}/at-door", status_code=202)
def enrol_at_the_door(form: Enrolment, person: ThePerson, site: TheSite, caller: TheCaller) -> Job:
    """The job's `messages` are the prompts to read out."""
    from accessd.admin.enrolment import Enroller
    from accessd.admin.sitting import Sitting, door_frames

    consent = Consent.stated(form.consent, form.notice)

    def sit(job: Job) -> None:
        with site.desk(caller.name) as desk:
            rights.admissible(desk, person.id)
            enroller, frames = Enroller(desk), door_frames(desk.settings, caller.name)
            photos = Sitting(desk.settings, enroller).take(frames, job.messages.append)
            outcome = enroller.enrol(
                person.id,
                None,
                photos,
                consent,
                replace_faces=form.replace,
                look_alike=form.look_alike,
            )
        job.outcomes.append(told(outcome))
        if outcome.result == "refused":
            raise AccessdError(_why_refused(outcome))

    return site.jobs.start(caller.name, sit)


@managers.delete(FACES, status_code=204)
def withdraw_consent(person: ThePerson, desk: TheDesk) -> None:
    """Erases their face. Their PIN and card go on working."""
    erasure.withdraw(desk, person)


@admins.post("/searches")
def search_by_photo(photo: UploadFile, site: TheSite, desk: TheDesk) -> dict[str, Any]:
    """The closest enrolled people, as leads. It is logged, and the photo is not kept."""
    from accessd.admin import investigation

    with site.pipeline() as pipeline:
        found = investigation.search(desk, pipeline, photo.file.read())
    return asdict(found) | {"crop": _data_url(found.crop), "caution": investigation.CAUTION}


def told(outcome: "Outcome") -> dict[str, Any]:
    return asdict(outcome) | {"message": outcome.message and without_commands(outcome.message)}


def _why_refused(outcome: "Outcome") -> str:
    causes = (f"{each.file}: {each.message}" for each in outcome.refusals)
    return without_commands(" ".join([*causes, outcome.message or ""]))


@contextmanager
def _enroller(site: Site, desk: Desk) -> Iterator["Enroller"]:
    from accessd.admin.enrolment import Enroller
    from accessd.recognition.engine import NotTrainedError

    with ExitStack() as held:
        pipeline = None
        with suppress(NotTrainedError):
            pipeline = held.enter_context(site.pipeline())
        yield Enroller(desk, pipeline)


def _data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
