"""Importing a spreadsheet: send it, send its photos, preview, and run."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import Query, UploadFile
from pydantic import BaseModel, Field

from accessd.core.errors import AccessdError
from accessd.core.roles import Permit
from accessd.dashboard.api.faces import told
from accessd.dashboard.jobs import Job
from accessd.dashboard.routing import UPLOADS, TheCaller, TheSite, router
from accessd.dashboard.words import without_commands

managers = router(Permit.MANAGE_PEOPLE, **UPLOADS)
ROUTERS = (managers,)


class Run(BaseModel, extra="forbid"):
    dry_run: bool = False
    pins: bool = False
    consent: str | None = None
    notice: str | None = None
    dates: Literal["dmy", "mdy"] | None = None
    sheet: str | None = None
    encoding: str | None = Field(None, pattern=r"^[\w-]{1,30}$")
    columns: dict[str, str] = Field({}, examples=[{"id": "Email"}])
    look_alikes: list[str] = []


@managers.post("/imports", status_code=201)
def send_sheet(sheet: UploadFile, site: TheSite, caller: TheCaller) -> dict[str, str]:
    """It is kept, with its photos, until it has been run or left alone for half an hour."""
    site.jobs.check_idle()  # an import under way is reading the files that this would replace
    batch = site.uploads.begin(caller.name)
    batch.save(batch.sheet, sheet.file)
    return {"id": batch.id}


@managers.post("/imports/{import_id}/photos", status_code=204)
def send_photos(import_id: str, photos: list[UploadFile], site: TheSite, caller: TheCaller) -> None:
    """Each file's name is what the sheet calls it, or the end of that path."""
    batch = site.uploads.find(caller.name, import_id)
    for photo in photos:
        batch.add_photo(photo.filename or "", photo.file)


@managers.post("/imports/{import_id}/run", status_code=202)
def run_import(import_id: str, run: Run, site: TheSite, caller: TheCaller) -> Job:
    from accessd.admin.importing import Importer, rehearsal
    from accessd.admin.sheets.staff import Reading, read_staff

    batch, zone = site.uploads.find(caller.name, import_id), site.settings.calendar.zone
    photos = batch.photos if batch.count else None
    reading = Reading(
        run.consent,
        run.notice,
        photos,
        run.dates,
        run.sheet,
        run.encoding,
        run.columns,
        confined=True,
    )

    def as_sent(words: str) -> str:
        for folder in (batch.photos, batch.photos.parent):
            words = words.replace(f"{folder}/", "")
        return without_commands(
            words.replace("the spreadsheet", "The spreadsheet", words.startswith("the "))
        )

    def work(job: Job) -> None:
        with batch.in_use(), site.desk(caller.name) as real, ExitStack() as stack:
            try:
                staff = read_staff(batch.sheet, reading, zone)
            except AccessdError as error:
                raise AccessdError(as_sent(str(error))) from error
            desk = stack.enter_context(rehearsal(real)) if run.dry_run else real
            importer = Importer(desk, staff, pins=run.pins, look_alikes=run.look_alikes)
            job.total = len(staff.entries)
            for outcome in importer.run():
                if not caller.is_unchanged(real.db):
                    raise AccessdError("Your account has changed, so the import has stopped.")
                refusals = [replace(each, file=as_sent(each.file)) for each in outcome.refusals]
                pin = None if run.dry_run else outcome.new_pin
                job.outcomes.append(told(replace(outcome, refusals=refusals, new_pin=pin)))
            job.messages += map(as_sent, (*staff.notes, *importer.caveats()))
        if not run.dry_run:
            batch.discard()

    return site.jobs.start(caller.name, work)


@managers.get("/jobs/{job_id}")
def get_job(
    job_id: str, site: TheSite, caller: TheCaller, skip: Annotated[int, Query(ge=0)] = 0
) -> Job:
    """Ask until it is `finished`. `skip` leaves out the outcomes that you have."""
    job = replace(site.jobs.find(caller.name, job_id))  # first: once finished, it has them all
    return replace(job, outcomes=job.outcomes[skip:])
