"""The door's decisions on a recording. Nothing here can reach the relay or the log."""

import math
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from accessd.config.settings import Settings
from accessd.core.controller import Controller, Moment
from accessd.core.events import Event
from accessd.core.policy import Evidence
from accessd.hardware.cameras import open_replay
from accessd.recognition.pipeline import Pipeline
from accessd.store import people
from accessd.store.database import Database


def replay(
    recording: Path, settings: Settings, db: Database, pipeline: Pipeline
) -> Iterator[Event]:
    """Events are stamped as if the recording began now."""
    began = datetime.now(UTC)

    def moment(position_s: float) -> Moment:
        return Moment(position_s, began + timedelta(seconds=position_s))

    door = settings.door
    controller = Controller(door.id, door.unlock_s, door.mode, door.limit, moment(0))
    controller.update_people(people.everyone(db))

    def step(position_s: float, outcomes: list[Evidence]) -> list[Event]:
        controller.advance(moment(position_s))
        for evidence in outcomes:
            controller.saw(evidence)
        if events := controller.take_events():
            controller.stored(events)
        return events

    doorway, position_s = pipeline.doorway(), 0.0
    with closing(open_replay(recording, settings.camera)) as camera:
        while frame := camera.read():
            position_s = frame.time_s
            yield from step(position_s, doorway.observe(frame))
    yield from step(position_s, doorway.finish())
    if math.isfinite(controller.deadline_s):
        yield from step(controller.deadline_s, [])
