"""`init`: the settings and state directory of a simulated door."""

from pathlib import Path

from accessd.core.errors import AccessdError
from accessd.store.database import Database
from accessd.store.files import make_state_dir

SETTINGS = """\
# A simulated door. config/accessd.yaml in the source explains every setting.

door:
  id: front
{door}
state_dir: state

camera:
  # picamera2, a device number, an rtsp:// address, a video file or a folder of frames
  source: 0

recognition:
  engine: {engine}
{recognition}
hardware:
  driver: simulated
"""
EIGENFACES = {
    "door": "  mode: face_and_pin  # eigenfaces are too weak to open a door alone\n",
    "recognition": "  liveness: false  # its models are a download\n",
}


def init(folder: Path, engine: str) -> Path:
    file = folder / "accessd.yaml"
    if file.exists():
        raise AccessdError(f"{file} exists already. Edit it, or name another folder.")
    make_state_dir(folder / "state")
    Database(folder / "state").close()
    extras = EIGENFACES if engine == "eigenfaces" else dict.fromkeys(EIGENFACES, "")
    file.write_text(SETTINGS.format(engine=engine, **extras))
    return file
