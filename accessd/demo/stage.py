"""A throwaway door: its models, its folder and its settings."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

import yaml

from accessd.admin.desk import Desk
from accessd.config.loading import load
from accessd.config.settings import CameraSettings, RecognitionSettings
from accessd.hardware.signals import STOP_SIGNALS
from accessd.vision import models

SETTINGS = "accessd.yaml"
FETCH_WAIT_S = 8
UNLOCK_S = 1.5
HELD_OPEN_S = 2


class Say(Protocol):
    def __call__(self, words: str, record: dict[str, object] | None = None) -> None: ...


def models_at_hand(needed: tuple[models.Model, ...], say: Say) -> bool:
    folder = RecognitionSettings().models_folder
    if all(models.is_at_hand(model, folder) for model in needed):
        return True
    say(f"Fetching the ONNX models from Hugging Face, for {FETCH_WAIT_S} seconds at most.")
    # In a process, since a download that hangs cannot be called off in a thread.
    command = [sys.executable, "-P", "-m", "accessd", "models", "fetch"]
    environment = os.environ | {"ACCESSD_MODELS": str(folder), "ACCESSD_CONFIG": ""}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet) as fetch:
        # Ctrl-C first, so that it clears away its half-done download.
        for wait_s, end in ((FETCH_WAIT_S, signal.SIGINT), (1, signal.SIGKILL)):
            with contextlib.suppress(subprocess.TimeoutExpired):
                fetch.wait(wait_s)
            fetch.send_signal(end)
    return all(models.is_at_hand(model, folder) for model in needed)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Deleted however the demo is ended, since it may hold someone's face."""
    endings = [each for each in (*STOP_SIGNALS, signal.SIGHUP) if not is_ignored(each)]
    with contextlib.ExitStack() as stack:
        for number in endings:
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="accessd-demo-"))
        # A terminal that closes can signal twice, and the second must not cut the deleting short.
        for number in endings:
            stack.callback(signal.signal, number, signal.SIG_IGN)
        yield Path(folder)


def is_ignored(number: signal.Signals) -> bool:
    """As under `nohup`."""
    return signal.getsignal(number) is signal.SIG_IGN


def open_desk(folder: Path, source: str, recognition: dict[str, object]) -> closing[Desk]:
    here = {"folder": Path.cwd()}
    settings = {
        "door": {"id": "demo", "unlock_s": UNLOCK_S, "held_open_s": HELD_OPEN_S},
        "state_dir": ".",
        "camera": {
            "source": CameraSettings.model_validate({"source": source}, context=here).source
        },
        "recognition": recognition,
        "hardware": {"driver": "simulated"},
    }
    (folder / SETTINGS).write_text(yaml.safe_dump(settings))
    desk = Desk.open(load(folder / SETTINGS))
    desk.confirm_clock()  # nothing here depends on the date being right
    return closing(desk)
