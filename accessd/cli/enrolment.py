"""`enroll` and `people import`."""

import codecs
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from accessd.cli.common import (
    PATH,
    Command,
    comma_separated,
    config_option,
    counted,
    dry_run_option,
    id_argument,
    json_option,
    note,
    open_desk,
    progress,
    report,
)
from accessd.cli.credentials import SHOWN_ONCE

if TYPE_CHECKING:
    from accessd.admin.enrolment import Outcome

notice_option = click.option(
    "--notice", metavar="TEXT", help="The notice consented under. [default: privacy.notice]"
)
SUMMED_UP = {
    "withdrawn": "with their face erased, as they now say no",
    "needs_photo": "in need of a new photo",
    "no_consent": "without consent",
}


@click.command(cls=Command)
@id_argument
@click.argument("photos", metavar="[PHOTO]...", nargs=-1, type=PATH)
@click.option("--from-camera", is_flag=True, help="Take the photos at the running door.")
@click.option("--name", help="The name to show. [default: the present one, or the ID]")
@click.option(
    "--consent", required=True, metavar="TEXT", help="How and when consent was given. It is kept."
)
@notice_option
@click.option("--replace", is_flag=True, help="Drop the person's earlier faces.")
@click.option("--look-alike", is_flag=True, help="Enrol a face that the door takes for another ID.")
@config_option
@json_option
def enroll(
    person_id: str,
    photos: tuple[Path, ...],
    from_camera: bool,
    name: str | None,
    consent: str,
    notice: str | None,
    replace: bool,
    look_alike: bool,
    as_json: bool,
) -> None:
    """Enrol someone from photos or at the door, or add photos to them.

    Three photos from different days do much better than one. If any is refused, nothing is saved.
    """
    from accessd.admin import rights, sitting
    from accessd.admin.consent import Consent
    from accessd.admin.enrolment import Enroller, Result
    from accessd.core.people import label
    from accessd.vision.photos import SUFFIXES

    if Path(person_id).suffix.lower() in SUFFIXES:
        raise click.UsageError(f"{person_id} looks like a photo. Put the person's ID first.")
    if bool(photos) == from_camera:
        raise click.UsageError("Give either photos or --from-camera.")
    desk, given = open_desk(), Consent.stated(consent, notice)
    enroller, frames = Enroller(desk), None
    if from_camera:
        rights.admissible(desk, label(person_id, "ID"))  # before anyone is asked to pose
        frames = sitting.Sitting(desk.settings, enroller).take(
            sitting.door_frames(desk.settings), note
        )
    outcome = enroller.enrol(
        person_id, name, frames or photos, given, replace_faces=replace, look_alike=look_alike
    )
    _report(outcome, as_json)
    if outcome.result is Result.REFUSED:
        raise SystemExit(1)
    if caveat := enroller.caveat():
        note(caveat)


def _known_encoding(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    try:
        return name and codecs.lookup(name).name
    except LookupError:
        raise click.BadParameter("Write it as in cp1250, gbk or mac_roman.") from None


def _columns(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter('Write it as in "id=Staff code".')
    split = (pair.split("=", 1) for pair in pairs)
    return {field.strip().lower().replace(" ", "_"): heading for field, heading in split}


@click.command("import", cls=Command)
@click.argument("path", type=PATH)
@click.option(
    "--consent",
    metavar="TEXT",
    help="How and when everyone consented. It never overrules a consent column.",
)
@notice_option
@click.option("--pins", is_flag=True, help="Issue a PIN to each who has not consented to a face.")
@click.option(
    "--photos", type=PATH, metavar="DIR", help="Where the photos are. [default: beside PATH]"
)
@click.option(
    "--dates",
    type=click.Choice(["dmy", "mdy"], case_sensitive=False),
    help="How to read 06/01/2027, if no other date shows it.",
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="FIELD=HEADING",
    callback=_columns,
    help="As in id=Email, for a heading that is not recognised.",
)
@click.option("--sheet", metavar="NAME", help="The worksheet, if several have people.")
@click.option("--encoding", metavar="NAME", callback=_known_encoding, help="As in cp1250.")
@click.option(
    "--look-alike",
    multiple=True,
    metavar="ID,ID",
    help="Enrol these, though the door takes them for someone else.",
)
@dry_run_option
@config_option
@json_option
def import_people(
    path: Path, pins: bool, look_alike: tuple[str, ...], dry_run: bool, as_json: bool, **how: Any
) -> None:
    """Enrol everyone in a CSV or XLSX file, or in a folder that has a folder for each ID.

    The columns are id, name, photo, consent, groups, valid from, valid until and card; only id is
    needed. Running it again applies only what has changed in the file.
    """
    from accessd.admin.enrolment import Result
    from accessd.admin.importing import Importer, rehearsal
    from accessd.admin.sheets.staff import Reading, read_staff
    from accessd.vision.albums import LAYOUT

    desk = open_desk()
    staff = read_staff(path, Reading(**how), desk.settings.calendar.zone)
    if dry_run:
        desk = click.get_current_context().with_resource(rehearsal(desk))
    importer = Importer(desk, staff, pins=pins, look_alikes=comma_separated(look_alike))
    results: Counter[str] = Counter()
    left_out, issued = len(staff.loose), 0
    for outcome in progress(importer.run(), "Importing", len(staff.entries)):
        results[outcome.result] += 1
        left_out, issued = left_out + len(outcome.refusals), issued + bool(outcome.new_pin)
        _report(replace(outcome, new_pin=None) if dry_run else outcome, as_json)
    for words in (*staff.notes, *(f"{p}: It is in nobody's folder. {LAYOUT}" for p in staff.loose)):
        note(words)
    if issued and not dry_run:
        note(f"Each PIN is beside its ID. {SHOWN_ONCE}")
    elif results[Result.NO_CONSENT] and not pins:
        note("To give a PIN to those without consent, run it again with --pins.")
    for caveat in importer.caveats():
        note(caveat)
    parts = [f"{results[r]:,} {SUMMED_UP.get(r, r)}" for r in Result if results[r]]
    parts += [f"{counted(issued, 'PIN')} issued"] if issued else []
    parts += [f"{counted(left_out, 'photo')} left out"] if left_out else []
    note(f"{'Dry run, so nothing has changed: ' if dry_run else ''}{', '.join(parts)}.")
    if left_out or results[Result.REFUSED] or results[Result.NEEDS_PHOTO]:
        raise SystemExit(1)


def _report(outcome: "Outcome", as_json: bool) -> None:
    record = {**vars(outcome), "refusals": [vars(each) for each in outcome.refusals]}
    who = ", ".join(filter(None, (f"row {outcome.row}" if outcome.row else "", outcome.id)))
    who += f" ({outcome.name})" if outcome.name else ""
    for each in outcome.refusals:
        note(f"{each.file}: {each.message}")
    if outcome.result == "refused":
        note(f"{who}: refused. {outcome.message}")
    if outcome.result != "refused" or as_json:
        words = f"{who}: {outcome.result}"
        words += f", {counted(outcome.faces, 'face')}" if outcome.faces else ""
        words += f", PIN {outcome.new_pin}" if outcome.new_pin else ""
        report(as_json, record, f"{words}. {outcome.message}" if outcome.message else words)
