"""The scripted demo: staff, strangers and a leaver come to the door in turn."""

import itertools
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import cv2

from accessd.admin.desk import Desk
from accessd.admin.enrolment import Enroller
from accessd.admin.rights import set_status
from accessd.admin.training import train_eigenfaces
from accessd.core.events import Event, EventType
from accessd.core.people import Status
from accessd.demo import orl, stage
from accessd.demo.stage import Commentary, Say
from accessd.hardware.recordings import FOLDER_FPS
from accessd.vision import models

ENROLMENT_PHOTOS = 7
EIGENFACES_RATE = "1 in 50"
VISIT_FRAMES, SLOT_FRAMES = 15, 28


class Role(StrEnum):
    STAFF = "is enrolled, and walks up"
    STRANGER = "is a stranger, and walks up"
    PASSER_BY = "is enrolled, but only passes in the distance"
    LEAVER = "has just been revoked, and walks up"


@dataclass(frozen=True)
class Visit:
    subject: str
    role: Role


STAFF = ("s5", "s6", "s10", "s11", "s12")
VISITS = (
    Visit("s12", Role.STAFF),
    Visit("s26", Role.STRANGER),
    Visit("s6", Role.STAFF),
    Visit("s10", Role.PASSER_BY),
    Visit("s27", Role.STRANGER),
    Visit("s11", Role.STAFF),
    Visit("s11", Role.LEAVER),
)


def run(say: Say) -> bool:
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
        _film(folder / "frames", photos)
        say("Everyone comes to the door in a photo that it has not seen.\n")
        commentary = Commentary(say)
        commentary.run_door(desk.settings, lambda: _play(desk, commentary))
    return _sum_up(commentary, say)


def _train(desk: Desk, folder: Path, photos: dict[str, list[Path]], say: Say) -> None:
    strangers = {visit.subject for visit in VISITS if visit.role is Role.STRANGER}
    known = {subject: photos[subject][:ENROLMENT_PHOTOS] for subject in photos.keys() - strangers}
    say("Training the eigenfaces, without the strangers.")
    train_eigenfaces(desk, orl.write_album(folder, known))


def _enrol(desk: Desk, photos: dict[str, list[Path]], say: Say) -> None:
    enroller = Enroller(desk, "published for research by AT&T Laboratories Cambridge")
    outcomes = [
        enroller.enrol(subject, None, photos[subject][:ENROLMENT_PHOTOS], skip_bad_photos=True)
        for subject in STAFF
    ]
    enrolled = ", ".join(outcome.id for outcome in outcomes if outcome.faces)
    say(f"Enrolled subjects {enrolled} from {sum(outcome.faces for outcome in outcomes)} photos.")


def _film(folder: Path, photos: dict[str, list[Path]]) -> None:
    folder.mkdir()
    for slot, visit in enumerate(VISITS):
        walk = orl.walk_past if visit.role is Role.PASSER_BY else orl.walk_up
        photo = photos[visit.subject][-2 if visit.role is Role.LEAVER else -1]
        frames = itertools.chain(walk(photo, VISIT_FRAMES), itertools.repeat(orl.empty_frame()))
        for step in range(SLOT_FRAMES):
            cv2.imwrite(str(folder / f"{slot * SLOT_FRAMES + step:04}.jpg"), next(frames))


def _play(desk: Desk, commentary: Commentary) -> None:
    for slot, visit in enumerate(VISITS):
        if not commentary.follow_for(slot * SLOT_FRAMES / FOLDER_FPS):
            return
        if visit.role is Role.LEAVER:
            set_status(desk, visit.subject, Status.REVOKED)
        commentary.line(f"{visit.subject} {visit.role}")
    commentary.follow_until(lambda: commentary.finished)


def _sum_up(commentary: Commentary, say: Say) -> bool:
    grants = [event for event in commentary.events if event.type is EventType.ACCESS_GRANTED]
    admitted = {role: sum(_visit(grant).role is role for grant in grants) for role in Role}
    came = {role: sum(visit.role is role for visit in VISITS) for role in Role}
    misnamed = sum(not g.person or g.person.id != _visit(g).subject for g in grants)
    unlocks, relocks = commentary.relay.count(True), commentary.relay.count(False)
    lines = ["\nSummary" if commentary.finished else "\nSummary, of a demo that was cut short"]
    record: dict[str, object] = {"type": "demo.summary", "finished": commentary.finished}
    for role, plural in zip(Role, ("staff", "strangers", "passers-by", "revoked"), strict=True):
        lines.append(f"  {plural + ' admitted':21} {admitted[role]} of {came[role]}")
        record[plural] = {"admitted": admitted[role], "came": came[role]}
    lines.append(f"  {'taken for another':21} {misnamed}")
    lines.append(f"  {'relocked':21} {relocks} of {unlocks} times")
    say("\n".join(lines), record | {"misnamed": misnamed, "unlocks": unlocks, "relocks": relocks})
    nobody_wrong = not misnamed and len(grants) == admitted[Role.STAFF]
    return commentary.finished and nobody_wrong and unlocks == relocks


def _visit(event: Event) -> Visit:
    """Who was really in the picture, by where in the recording it was."""
    return VISITS[round(float(event.detail["position_s"] or 0) * FOLDER_FPS) // SLOT_FRAMES]
