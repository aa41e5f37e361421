"""What is evaluated or timed: a door's own engine and settings or, with no door, the defaults."""

from dataclasses import dataclass

from accessd.config.settings import RecognitionSettings, Settings
from accessd.recognition.engine import Engine, built_in_engine, open_engine, runtime_for
from accessd.store.database import Database
from accessd.trials.cache import cache_folder
from accessd.vision.runtime import Runtime


@dataclass(frozen=True)
class Rig:
    settings: RecognitionSettings
    runtime: Runtime
    engine: Engine

    @classmethod
    def of_door(cls, settings: Settings) -> "Rig":
        runtime = runtime_for(settings)
        with Database.of(settings) as db:
            return cls(settings.recognition, runtime, open_engine(settings, db, runtime))

    @classmethod
    def built_in(cls, detector: str | None = None, *, allow_int8: bool = True) -> "Rig":
        wanted = {"detector": detector, "allow_int8": allow_int8}
        settings = RecognitionSettings.model_validate(wanted)
        runtime = Runtime.of(settings, cache_folder())
        return cls(settings, runtime, built_in_engine(settings.detector_name, runtime))
