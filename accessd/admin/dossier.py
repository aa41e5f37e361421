"""All that is held on one person: to show an admin, or to hand to them."""

import json
import struct
import zipfile
from dataclasses import replace
from typing import IO, Any

from accessd.admin import groups, history, retention
from accessd.admin.desk import Desk
from accessd.core.events import Event, EventType
from accessd.core.people import Person
from accessd.core.rights import Cardholder, Credential
from accessd.store import faces, log, people, rights
from accessd.store.snapshots import Snapshots

README = """\
This is what the door holds on you.

person.json     Your record: rights, consents, and when your face will be erased.
events.csv      Your entries, refusals, and the changes that admins have made.
faces/          The pictures of your face that the door keeps.
templates.json  The numbers made from each, by which it recognises you.
snapshots/      Pictures of refusals and alarms that name you, if there are any.

A PIN or card is kept only as a hash, so it cannot be shown.
"""


def summary(holder: Cardholder, group_names: list[str], face_count: int) -> dict[str, Any]:
    return {
        "id": holder.person.id,
        "name": holder.person.name,
        "status": holder.person.status,
        "faces": face_count,
        "credentials": holder.credentials,
        "groups": group_names,
        **holder.terms(),
    }


def record(desk: Desk, person: Person, *, is_own: bool = False) -> dict[str, Any]:
    """Their own view has no sign of a duress PIN, since someone may have made them sign in."""
    db = desk.db
    holder, stored = rights.holder(db, person), faces.of_person(db, person.key)
    if is_own:
        holder = replace(
            holder, digests={k: d for k, d in holder.digests.items() if k != Credential.DURESS_PIN}
        )
    active_on = people.active_on(db, person) or desk.now().wall.date()
    day, reason = retention.face_ends(holder, active_on, desk.settings.privacy)
    return summary(holder, groups.names_of(desk, holder), len(stored)) | {
        "consents": [
            vars(consent) | {"faces": sum(face.consent_key == key for face in stored)}
            for key, consent in faces.consents(db, person).items()
        ],
        "face_erased_on": day.isoformat() if stored else None,
        "face_erased_for": reason if stored else None,
    }


def export(desk: Desk, person: Person, file: IO[bytes], *, is_own: bool = False) -> None:
    """As a ZIP file."""
    db, snapshots = desk.db, Snapshots(desk.settings.state_dir)
    with db.transaction():
        desk.record(EventType.PERSON_EXPORTED, desk.present(person))
    events = list(log.all_after(db, 0, log.Filter(person.key)))
    events = [(seq, event) for seq, event in events if not (is_own and _shows_duress(event))]
    table = "".join(history.csv_lines(events, desk.settings.calendar.zone))
    templates = {}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README.txt", README)
        archive.writestr("person.json", json.dumps(record(desk, person, is_own=is_own), indent=2))
        archive.writestr("events.csv", table)
        for number, face in enumerate(faces.of_person(db, person.key), 1):
            name = f"faces/{number}.jpg"
            if face.crop:
                archive.writestr(name, face.crop)
            templates[name] = {
                embedder: [value for (value,) in struct.iter_unpack("<f", vector)]
                for embedder, vector in faces.templates(db, face.key).items()
            }
        archive.writestr("templates.json", json.dumps(templates))
        for _, event in events:
            if (picture := snapshots.path(event)).exists():
                archive.write(picture, f"snapshots/{picture.name}")


def _shows_duress(event: Event) -> bool:
    signs = (EventType.ALARM_DURESS, Credential.DURESS_PIN)
    return any(each in signs for each in (event.type, *event.detail.values()))
