"""The child process that owns the camera and the models. It says who it sees, and no more."""

import contextlib
import os
import sys
import threading
import time
from typing import TextIO

from accessd.admin.desk import login
from accessd.config.settings import Settings
from accessd.core.errors import AccessdError
from accessd.core.events import Reason
from accessd.core.policy import Evidence
from accessd.daemon.messages import (
    Alive,
    Briefing,
    Calibrated,
    Ended,
    Failed,
    Ready,
    Report,
    Seen,
    Sight,
    Viewed,
)
from accessd.daemon.photographer import Photographer
from accessd.hardware.cameras import open_camera
from accessd.hardware.frames import Camera, CameraError, Frame
from accessd.messaging.viewfinder import Viewfinder
from accessd.recognition.engine import NotSentError
from accessd.recognition.pipeline import Pipeline
from accessd.recognition.view import ADVICE, View
from accessd.store.database import Database, StoreError

CHORES_S = 0.25
NICENESS = 5  # on a busy Pi, the process that relocks goes first


class Reports:
    def __init__(self, pipe: TextIO) -> None:
        self._pipe = pipe
        self._beat_s = 0.0
        self._sending = threading.Lock()

    def send(self, report: Report) -> None:
        with self._sending:
            print(report.model_dump_json(), file=self._pipe, flush=True)

    def beat(self) -> None:
        if time.monotonic() - self._beat_s >= CHORES_S:
            self._beat_s = time.monotonic()
            self.send(Alive())


class Recognizer:
    def __init__(self, settings: Settings, reports: Reports) -> None:
        self._settings = settings
        self._reports = reports
        self._db = Database(settings.state_dir)
        self._pipeline = Pipeline(settings, self._db, reports.beat)
        self._doorway = self._pipeline.doorway()
        self._calibrated: Calibrated | None = None
        self._view, self._sight = View(), Sight()
        self._chores_s = 0.0
        self._photographer = Photographer(settings) if settings.privacy.snapshots else None

    def watch(self, camera: Camera) -> None:
        frame = camera.read()
        origin_s = (
            frame.time_s - frame.position_s if frame and frame.position_s is not None else None
        )
        self._reports.send(Ready(recording_origin_s=origin_s))
        viewfinder = self._viewfinder()
        try:
            while frame:
                if viewfinder:
                    viewfinder.show(frame.image)
                if self._photographer:
                    self._photographer.see(frame)
                self._chores(frame)
                self._report(self._doorway.observe(frame))
                frame = camera.read(self._doorway.due_s)
        finally:
            self._report(self._doorway.finish())
        self._reports.send(Ended())
        while True:  # a recording that has ended is idle, not stale
            self._chores(None)
            time.sleep(CHORES_S)

    def _report(self, outcomes: list[Evidence]) -> None:
        for evidence in outcomes:
            if self._photographer:
                self._photographer.judged(evidence)
            self._reports.send(Seen(evidence=evidence))

    def _viewfinder(self) -> Viewfinder | None:
        def log_look(uid: int, sudo_user: str, operator: str) -> None:
            self._reports.send(Viewed(by=login(uid, sudo_user, operator)))

        try:
            viewfinder = Viewfinder(self._settings.state_dir, log_look)
        except OSError:  # on a failing disk, faces matter more
            return None
        viewfinder.start()
        return viewfinder

    def _chores(self, frame: Frame | None) -> None:
        self._reports.beat()
        if time.monotonic() - self._chores_s < CHORES_S:
            return
        self._chores_s = time.monotonic()
        with contextlib.suppress(StoreError):  # the controller raises that alarm
            if self._pipeline.is_outdated():
                self._report(self._doorway.finish())
                self._pipeline = Pipeline(self._settings, self._db, self._reports.beat)
                self._doorway = self._pipeline.doorway()
            self._pipeline.refresh()
        if (calibrated := Calibrated(shortfall=self._pipeline.shortfall())) != self._calibrated:
            self._calibrated = calibrated
            self._reports.send(calibrated)
        if frame and not self._settings.camera.is_recording:
            self._check_sight(frame)

    def _check_sight(self, frame: Frame) -> None:
        blindness = self._view.lasting_blindness(frame.smallest, frame.time_s)
        if blindness != self._sight.blindness:
            self._sight = Sight(blindness=blindness, message=ADVICE[blindness] if blindness else "")
            self._reports.send(self._sight)


def _die_with_controller() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


def main() -> None:
    os.nice(NICENESS)
    reports = Reports(os.fdopen(int(sys.argv[1]), "w", encoding="utf-8"))
    briefing = Briefing.model_validate_json(sys.stdin.buffer.readline())
    threading.Thread(target=_die_with_controller, daemon=True).start()
    try:
        recognizer = Recognizer(briefing.settings, reports)
        recognizer.watch(open_camera(briefing.settings.camera, briefing.recording_origin_s))
    except BrokenPipeError:
        os._exit(0)  # the controller has gone
    except CameraError as error:
        reports.send(Failed(reason=Reason.CAMERA_FAILED, message=str(error)))
    except NotSentError as error:  # the controller must keep running, to fetch them
        reports.send(Failed(reason=Reason.RECOGNIZER_DIED, message=str(error)))
    except (AccessdError, OSError) as error:
        reports.send(Failed(reason=Reason.RECOGNIZER_DIED, message=str(error), lasting=True))


if __name__ == "__main__":
    main()
