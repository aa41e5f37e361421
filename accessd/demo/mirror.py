"""`demo --camera`: enrol whoever is in front of the camera, then let them try the door."""

import math
import time
from contextlib import closing

from accessd.admin.consent import Consent
from accessd.admin.enrolment import Enroller
from accessd.admin.sitting import Sitting
from accessd.core.errors import AccessdError
from accessd.core.events import EventType
from accessd.demo import stage
from accessd.demo.commentary import Commentary
from accessd.demo.stage import Say
from accessd.hardware.cameras import open_camera
from accessd.vision import models

CONSENT_QUESTION = (
    "This enrols your face on this machine, and deletes it when the demo ends. Go on?"
)
UNATTENDED_S = 20


def run(source: str, say: Say, *, interactive: bool) -> None:
    if not stage.models_at_hand(models.ALL, say):
        raise AccessdError(
            "Trying your own face needs the ONNX models, as eigenfaces cannot be trained on one "
            "person. Run `accessd models fetch`, or set ACCESSD_MODELS to a folder that has them."
        )
    with stage.scratch_folder() as folder, stage.open_desk(folder, source, {}) as desk:
        enroller = Enroller(desk)
        say("Engine: onnx, with liveness on.")
        with closing(open_camera(desk.settings.camera)) as camera:
            frames = ((frame.time_s, frame.image) for frame in iter(camera.read, None))
            photos = Sitting(desk.settings, enroller).take(frames, say, least=1)
        outcome = enroller.enrol("you", None, photos, Consent("agreed at the start of the demo"))
        if not outcome.faces:
            raise AccessdError("The camera saw more than one person. Try again, alone.")
        ending = "Ctrl-C ends it." if interactive else f"It ends within {UNATTENDED_S} seconds."
        say(f"Enrolled you. Step out of view and come back, or let someone else try. {ending}\n")
        commentary, limit_s = Commentary(say), math.inf if interactive else UNATTENDED_S
        deadline_s = time.monotonic() + limit_s

        def is_over() -> bool:
            return commentary.finished or time.monotonic() > deadline_s

        commentary.run_door(desk.settings, lambda: commentary.follow_until(is_over))
    granted, denied = map(commentary.count, (EventType.ACCESS_GRANTED, EventType.ACCESS_DENIED))
    record: dict[str, object] = {"type": "demo.summary", "granted": granted, "denied": denied}
    say(f"\nSummary: {granted} granted, {denied} denied. Your face has been deleted.", record)
