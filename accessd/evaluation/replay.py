"""The door's decisions on a recording. Nothing here can reach the relay or the log."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from accessd.config.settings import Settings
from accessd.core.clock import Moment
from accessd.core.controller import Controller, Memory
from accessd.core.events import Event
from accessd.core.policy import Evidence
from accessd.hardware.cameras import open_replay
from accessd.recognition.pipeline import Pipeline
from accessd.store import rights, state
from accessd.store.database import Database


def replay(
    recording: Path, settings: Settings, db: Database, pipeline: Pipeline, began: Moment
) -> Iterator[Event]:
    def moment(position_s: float) -> Moment:
        return replace(began, monotonic_s=position_s, wall=began.wall + timedelta(0, position_s))

    memory = Memory(lockdown_by=state.memory(db).lockdown_by)
    controller = Controller(settings.rules(), moment(0), memory)
    controller.update_rights(rights.holders_since(db, 0)[0], rights.groups(db))

    def step(position_s: float, outcomes: list[Evidence]) -> list[Event]:
        controller.advance(moment(position_s))
        for evidence in outcomes:
            controller.saw(evidence)
        if events := controller.journal.take_events():
            controller.stored(events)
        return events

    doorway, position_s = pipeline.doorway(), 0.0
    with closing(open_replay(recording, settings.camera)) as camera:
        while frame := camera.read(doorway.due_s):
            position_s = frame.time_s
            yield from step(position_s, doorway.observe(frame))
    yield from step(position_s, doorway.finish())
    while math.isfinite(controller.deadline_s):
        yield from step(controller.deadline_s, [])
