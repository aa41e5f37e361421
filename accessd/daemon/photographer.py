"""Snapshots. The recognizer takes them by following the log, so the controller never waits."""

import contextlib
import threading
import time
from collections import deque
from datetime import UTC, datetime, timedelta

import cv2

from accessd.config.settings import Settings
from accessd.core.events import Event, EventType, Reason
from accessd.core.policy import Evidence
from accessd.core.rights import FACE
from accessd.hardware.frames import Frame
from accessd.store import log
from accessd.store.database import Database, StoreError
from accessd.store.snapshots import Snapshots
from accessd.vision import geometry
from accessd.vision.faces import Image

# What someone at the door does, and not what goes wrong with a part.
WANTED = log.Filter(
    types=frozenset(
        {
            EventType.ACCESS_DENIED,
            EventType.ALARM_FORCED,
            EventType.ALARM_HELD_OPEN,
            EventType.ALARM_TAMPER,
            EventType.ALARM_DURESS,
            EventType.ALARM_ATTEMPTS,
            EventType.ALARM_WRONG_PINS,
        }
    )
)
FRAME_GAP_S = 0.15
FRAMES = 20
SIDE_PX = 640
JPEG_QUALITY = 80
# A face may wait this long for a PIN that never comes.
FACE_WAIT = timedelta(seconds=80)
POLL_S = 0.25


class Photographer:
    def __init__(self, settings: Settings) -> None:
        self._db = Database(settings.state_dir)
        self._snapshots = Snapshots(settings.state_dir)
        self._max_bytes = settings.privacy.snapshot_mb * 1_000_000
        self._recent: deque[tuple[float, Image]] = deque(maxlen=FRAMES)
        self._faces: deque[tuple[datetime, Evidence, Image]] = deque(maxlen=4)
        self._seq = log.newest(self._db)
        threading.Thread(target=self._run, name="snapshots", daemon=True).start()

    def see(self, frame: Frame) -> None:
        if not self._recent or frame.time_s - self._recent[-1][0] >= FRAME_GAP_S:
            factor = min(1, SIDE_PX / max(frame.image.shape[:2]))
            self._recent.append((frame.time_s, geometry.scaled(frame.image, factor)))

    def judged(self, evidence: Evidence) -> None:
        """By the time that an approach is denied, its face may have left the picture."""
        if (image := self._frame_at(evidence.seen_s)) is not None:
            self._faces.append((datetime.now(UTC), evidence, image))

    def _run(self) -> None:
        while True:
            time.sleep(POLL_S)
            with contextlib.suppress(StoreError, OSError):  # the controller raises that alarm
                if (newest := log.newest(self._db)) > self._seq:
                    after, self._seq = self._seq, newest
                    for seq, event in log.page_after(self._db, after, WANTED).items():
                        self._seq = max(seq, newest)
                        self._keep(event)

    def _keep(self, event: Event) -> None:
        if FACE in str(event.detail.get("credentials")):
            image = self._face_of(event)
        else:
            age_s = (datetime.now(UTC) - event.time).total_seconds()
            image = self._frame_at(time.monotonic() - age_s)
        if image is not None and "person_erased" not in event.detail:
            jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
            self._snapshots.add(event, jpeg.tobytes(), self._max_bytes)

    def _face_of(self, denial: Event) -> Image | None:
        """By its score, since the next person may have been judged, and admitted, meanwhile."""
        for judged, evidence, image in reversed(self._faces.copy()):
            same_score = evidence.detail().get("score") == denial.detail.get("score")
            is_recent = timedelta() <= denial.time - judged <= FACE_WAIT
            if is_recent and (same_score or denial.reason is Reason.PAUSED):  # a pause logs none
                return image
        return None

    def _frame_at(self, time_s: float) -> Image | None:
        """None if the camera gave none just then: an older one may show somebody else."""
        before = (image for at_s, image in reversed(self._recent.copy()) if 0 <= time_s - at_s < 1)
        return next(before, None)
