"""Whether the door's savings lose anyone, against a full search of every frame of a video.

    python tools/check_crowd.py VIDEO

It exits 1 if the full search judges a face that the door does not.
"""

import math
import sys
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import click

from accessd.config.settings import CameraSettings
from accessd.evaluation.rig import Rig
from accessd.hardware.cameras import open_replay
from accessd.hardware.frames import Frame
from accessd.recognition import doorway, lookout, quality
from accessd.recognition.matcher import Matcher
from accessd.recognition.tracking import Track
from accessd.recognition.visit import Visit
from accessd.vision import yunet

SAME_TIME_S = 1.5


class Recording(doorway.Doorway):
    def __init__(self, rig: Rig) -> None:
        super().__init__(rig.settings, rig.engine, Matcher(rig.engine.calibration, 1e-4), None)
        self.begun: list[Visit] = []

    def _begin(self, frame: Frame, track: Track) -> Visit:
        self.begun.append(super()._begin(frame, track))
        return self.begun[-1]


@click.command(help=__doc__)
@click.argument("video", type=click.Path(exists=True, path_type=Path))
def main(video: Path) -> None:
    rig = Rig.built_in()
    ours = judged(video, rig)
    with (
        patch.object(doorway, "FRAME_GAP_S", 0),
        patch.object(lookout, "HEARTBEAT_S", 0),
        patch.object(yunet, "SEARCH_FACE_PX", math.inf),
        patch.object(quality, "UNCHANGED", math.inf),
        patch.object(yunet, "SURE_SCORE", math.inf),
    ):
        full = judged(video, rig)
    lost = 0
    for visit in full:
        assert visit.last_embedded
        vector, until_s = visit.last_embedded[1], visit.seen.time_s
        frames = sum(
            each.approach.glimpses
            for each in ours
            if abs(each.seen.time_s - until_s) <= SAME_TIME_S
            and each.approach.likeness(vector) >= rig.engine.calibration.same_person
        )
        lost += not frames
        print(
            f"until {until_s:4.1f} s: {visit.approach.glimpses:2} frames, and the door {frames:2}"
        )
    print(f"The full search judges {len(full)} approaches, the door {len(ours)}; lost: {lost}")
    sys.exit(lost > 0 or not full)


def judged(video: Path, rig: Rig) -> list[Visit]:
    door = Recording(rig)
    with closing(open_replay(video, CameraSettings(source="0"))) as camera:
        while frame := camera.read(door.due_s):
            door.observe(frame)
    door.finish()
    return [visit for visit in door.begun if visit.approach.glimpses and not visit.is_stray]


if __name__ == "__main__":
    main()
