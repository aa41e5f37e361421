"""The scripted demo: staff, strangers and others come to the door in turn."""

import itertools
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime, time
from enum import StrEnum
from pathlib import Path

import cv2

from accessd.admin import credentials, rights
from accessd.admin.consent import Consent
from accessd.admin.desk import Desk
from accessd.admin.enrolment import Enroller
from accessd.admin.training import train_eigenfaces
from accessd.core.events import Event, EventType, Reason
from accessd.core.people import Status
from accessd.core.supervision import Sensor
from accessd.demo import dashboard, orl, stage
from accessd.demo.commentary import Commentary
from accessd.demo.stage import Say
from accessd.hardware.recordings import FOLDER_FPS
from accessd.messaging.control import Request, ask
from accessd.vision import models

ENROLMENT_PHOTOS = 7
EIGENFACES_RATE = "1 in 50"
VISIT_FRAMES, SLOT_FRAMES = 15, 28


class Role(StrEnum):
    STAFF = "is enrolled, and walks up"
    STRANGER = "is a stranger, and walks up"
    PASSER_BY = "is enrolled, but only passes in the distance"
    LEAVER = "has just been revoked, and walks up"
    CONTRACTOR = "is a contractor whose last day was yesterday, and walks up"
    DECLINED = "declined to have their face enrolled, and walks up"


PLURALS = ("staff", "strangers", "passers-by", "revoked", "expired", "PIN users")


@dataclass(frozen=True)
class Visit:
    subject: str
    role: Role


STAFF = ("s5", "s6", "s10", "s11", "s12")
CONTRACTOR, DECLINED = "s13", "s28"
VISITS = (
    Visit("s12", Role.STAFF),
    Visit("s26", Role.STRANGER),
    Visit("s6", Role.STAFF),
    Visit("s10", Role.PASSER_BY),
    Visit("s27", Role.STRANGER),
    Visit("s11", Role.STAFF),
    Visit("s11", Role.LEAVER),
    Visit(CONTRACTOR, Role.CONTRACTOR),
    Visit(DECLINED, Role.DECLINED),
)


def run(say: Say, *, stay_open: bool = False) -> bool:
    """Whether the door ran to the end, admitted nobody wrongly and locked again."""
    photos = orl.people()
    say("accessd demo: the real daemon, a simulated relay, and photos in place of a camera.")
    say("The faces are from the ORL database, by AT&T Laboratories Cambridge.")
    onnx = stage.models_at_hand((models.YUNET, models.SFACE), say)
    recognition: dict[str, object] = {"liveness": False}
    if onnx:
        say("Engine: onnx (YuNet and SFace).")
    else:
        say("The ONNX models are not at hand and could not be fetched.")
        say("Engine: eigenfaces, which is far weaker. `accessd models fetch` gets the other.")
        recognition |= {"engine": "eigenfaces", "stranger_rate": EIGENFACES_RATE}
    with (
        stage.scratch_folder() as folder,
        stage.open_desk(folder, str(folder / "frames"), recognition) as desk,
    ):
        for note in desk.settings.relaxations():
            say(f"Relaxed for these photographs. {note}")
        if not onnx:
            _train(desk, folder / "training", photos, say)
        _enrol(desk, photos, say)
        pin = _set_rights(desk)
        _film(folder / "frames", photos)
        commentary, verdicts = Commentary(say), list[bool]()

        def script() -> None:
            _play(desk, commentary, pin)
            if invitation and commentary.finished:
                verdicts.append(_sum_up(commentary, say))
                simulate = f"{sys.argv[0]} -c {folder / stage.SETTINGS} simulate"
                say(f"\n{invitation}\nThe door stays on until Ctrl-C. In another terminal, try:")
                say(f"  {simulate} pin {pin}\n  {simulate} open    # a forced door; then `close`")
                commentary.follow_until(lambda: False)

        with dashboard.serving(desk) if stay_open else nullcontext() as invitation:
            if invitation:
                say(invitation)
            say("Everyone comes to the door in a photo that it has not seen.\n")
            commentary.run_door(desk.settings, script)
    return verdicts[0] if verdicts else _sum_up(commentary, say)


def _train(desk: Desk, folder: Path, photos: dict[str, list[Path]], say: Say) -> None:
    strangers = {visit.subject for visit in VISITS if visit.role is Role.STRANGER} | {DECLINED}
    known = {subject: photos[subject][:ENROLMENT_PHOTOS] for subject in photos.keys() - strangers}
    say("Training the eigenfaces, without the strangers.")
    train_eigenfaces(desk, orl.write_album(folder, known))


def _enrol(desk: Desk, photos: dict[str, list[Path]], say: Say) -> None:
    enroller = Enroller(desk)
    consent = Consent("published for research by AT&T Laboratories Cambridge")
    outcomes = [
        enroller.enrol(
            subject, None, photos[subject][:ENROLMENT_PHOTOS], consent, skip_bad_photos=True
        )
        for subject in (*STAFF, CONTRACTOR)
    ]
    enrolled = ", ".join(outcome.id for outcome in outcomes if outcome.faces)
    say(f"Enrolled subjects {enrolled} from {sum(outcome.faces for outcome in outcomes)} photos.")


def _set_rights(desk: Desk) -> str:
    """Returns the PIN of the colleague who has no face enrolled."""
    today = desk.now().wall.astimezone(desk.settings.calendar.zone).date()
    rights.change(desk, CONTRACTOR, {"valid_until": datetime.combine(today, time())})
    return credentials.issue_pin(desk, rights.add(desk, DECLINED, {}).person)


def _film(folder: Path, photos: dict[str, list[Path]]) -> None:
    folder.mkdir()
    for slot, visit in enumerate(VISITS):
        walk = orl.walk_past if visit.role is Role.PASSER_BY else orl.walk_up
        photo = photos[visit.subject][-2 if visit.role is Role.LEAVER else -1]
        frames = itertools.chain(walk(photo, VISIT_FRAMES), itertools.repeat(orl.empty_frame()))
        for step in range(SLOT_FRAMES):
            cv2.imwrite(str(folder / f"{slot * SLOT_FRAMES + step:04}.jpg"), next(frames))


def _play(desk: Desk, commentary: Commentary, pin: str) -> None:
    for slot, visit in enumerate(VISITS):
        if not commentary.follow_for(slot * SLOT_FRAMES / FOLDER_FPS):
            return
        if visit.role is Role.LEAVER:
            rights.set_status(desk, visit.subject, Status.REVOKED)
        commentary.line(f"{visit.subject} {visit.role}")
    afterwards = (
        ("types their PIN instead", Request(command="simulate", pin=pin), 0.5),
        ("props the door open", _door(is_open=True), stage.HELD_OPEN_S + 1),
        ("lets it close", _door(is_open=False), 0.2),
    )
    if not commentary.follow_until(lambda: commentary.finished):
        return
    for words, request, wait_s in afterwards:
        commentary.line(f"{DECLINED} {words}")
        ask(desk.settings.state_dir, request)
        if not commentary.follow_for(commentary.elapsed_s + wait_s):
            return


def _door(*, is_open: bool) -> Request:
    return Request(command="simulate", sensed=[(Sensor.CONTACT, is_open)])


def _sum_up(commentary: Commentary, say: Say) -> bool:
    grants = [event for event in commentary.events if event.type is EventType.ACCESS_GRANTED]
    admitted = {role: sum(_visit(grant).role is role for grant in grants) for role in Role}
    came = {role: sum(visit.role is role for visit in VISITS) for role in Role}
    misnamed = sum(not g.person or g.person.id != _visit(g).subject for g in grants)
    unlocks, relocks = commentary.relay.count(True), commentary.relay.count(False)
    finished = commentary.finished and commentary.count(EventType.DOOR_CLOSED) > 0
    alarms = commentary.count(EventType.ALARM_HELD_OPEN)
    lines = ["\nSummary" if finished else "\nSummary, of a demo that was cut short"]
    record: dict[str, object] = {"type": "demo.summary", "finished": finished}
    for role, plural in zip(Role, PLURALS, strict=True):
        lines.append(f"  {plural + ' admitted':21} {admitted[role]} of {came[role]}")
        record[plural.lower().replace(" ", "_")] = {"admitted": admitted[role], "came": came[role]}
    lines.append(f"  {'taken for another':21} {misnamed}")
    lines.append(f"  {'propped door alarmed':21} {'yes' if alarms else 'no'}")
    lines.append(f"  {'relocked':21} {relocks} of {unlocks} times")
    record |= {"misnamed": misnamed, "held_open_alarms": alarms}
    say("\n".join(lines), record | {"unlocks": unlocks, "relocks": relocks})
    nobody_wrong = not misnamed and len(grants) == admitted[Role.STAFF] + admitted[Role.DECLINED]
    return finished and nobody_wrong and alarms > 0 and unlocks == relocks


def _visit(event: Event) -> Visit:
    """Who was really in the picture, by where in the recording it was."""
    if event.reason is Reason.PIN:
        return VISITS[-1]
    return VISITS[round(float(event.detail["position_s"] or 0) * FOLDER_FPS) // SLOT_FRAMES]
