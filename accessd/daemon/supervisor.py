"""Keeps a recognizer running, from a thread of the controller's."""

import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from operator import attrgetter

from accessd.config.settings import MqttSettings, Settings
from accessd.core.errors import AccessdError
from accessd.core.events import Reason
from accessd.daemon.messages import REPORT, Alive, Briefing, Failed, Ready, Report

# Between two signs of progress, while it loads the models or, the first time, prepares them.
START_TIMEOUT_S = 60
STALE_S = 4
RESTART_S = (0.1, 1, 2, 5, 10)
HEALTHY_AFTER_S = 30


class Supervisor:
    def __init__(self, settings: Settings, post: Callable[[Report], None]) -> None:
        self._post = post
        self._switching = threading.Lock()
        self._stopped = False
        self._keeper = _Keeper(settings, post, origin_s=None)

    def start(self) -> None:
        self._keeper.start()

    def stop(self) -> None:
        with self._switching:
            self._stopped = True
            self._keeper.stop()

    def switch(self, settings: Settings) -> None:
        """Only a recognizer can tell if new settings work. If they do not, the old ones return."""
        old = self._keeper
        same_camera = settings.camera == old.settings.camera
        others = attrgetter("recognition", "privacy.snapshots", "privacy.snapshot_mb")
        if same_camera and others(settings) == others(old.settings):
            return
        failure: Future[Failed | None] = Future()

        def post(report: Report) -> None:
            if not failure.done():
                # A camera that is down anyway is no reason to keep a looser engine.
                match report:
                    case Failed(reason=why) if not same_camera or why is not Reason.CAMERA_FAILED:
                        failure.set_result(report)
                    case _:
                        failure.set_result(None)
            if not failure.result():
                self._post(report)

        self._replace(_Keeper(settings, post, old.origin_s if same_camera else None))
        if report := failure.result():
            self._replace(_Keeper(old.settings, self._post, old.origin_s))
            raise AccessdError(report.message)

    def _replace(self, keeper: "_Keeper") -> None:
        with self._switching:
            self._keeper.stop()
            if not self._stopped:
                self._keeper = keeper
                keeper.start()


class _Keeper:
    """Starts a recognizer with one set of settings, again and again."""

    def __init__(
        self, settings: Settings, post: Callable[[Report], None], origin_s: float | None
    ) -> None:
        self.settings = settings.model_copy(update={"mqtt": MqttSettings()})  # it needs no secrets
        self.origin_s = origin_s
        self._post = post
        self._child: subprocess.Popen[bytes] | None = None
        self._spawning = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="supervisor", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        with self._spawning:
            self._stopping.set()
            if self._child:
                self._child.kill()
        self._thread.join(STALE_S)

    def _run(self) -> None:
        failures = 0
        while not self._stopping.is_set():
            started_s = time.monotonic()
            try:
                failure = self._run_one()
            except OSError as error:
                failure = Failed(
                    reason=Reason.RECOGNIZER_DIED, message=f"The recognizer failed: {error}."
                )
            if not self._stopping.is_set():
                self._post(failure)
            failures = 0 if time.monotonic() - started_s > HEALTHY_AFTER_S else failures
            self._stopping.wait(RESTART_S[min(failures, len(RESTART_S) - 1)])
            failures += 1

    def _run_one(self) -> Failed:
        # Reports have their own socket, since camera libraries print to standard output.
        ours, theirs = socket.socketpair()
        with ours:
            with theirs, self._spawning:
                self._child = child = subprocess.Popen(
                    [sys.executable, "-P", "-m", "accessd.daemon.recognizer", str(theirs.fileno())],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    bufsize=0,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,  # Ctrl-C is the controller's to handle
                )
                if self._stopping.is_set():
                    child.kill()
            with child:
                try:
                    return self._listen(child, ours)
                finally:
                    child.kill()

    def _listen(self, child: subprocess.Popen[bytes], reports: socket.socket) -> Failed:
        assert child.stdin
        briefing = Briefing(settings=self.settings, recording_origin_s=self.origin_s)
        child.stdin.write(briefing.model_dump_json(exclude_defaults=True).encode() + b"\n")
        reports.settimeout(START_TIMEOUT_S)
        try:
            with reports.makefile("rb") as lines:
                while (line := lines.readline()).endswith(b"\n"):
                    match report := REPORT.validate_json(line):
                        case Failed():
                            return report
                        case Alive():
                            continue
                        case Ready():
                            reports.settimeout(STALE_S)
                            self.origin_s = self.origin_s or report.recording_origin_s
                    self._post(report)
        except TimeoutError:
            message = "The recognizer or its camera has stalled, and is being restarted."
            return Failed(reason=Reason.RECOGNIZER_STALLED, message=message)
        message = "The recognizer has died, and is being restarted."
        return Failed(reason=Reason.RECOGNIZER_DIED, message=message)
