"""`init`: the settings and state directory of a simulated door, or of a hub."""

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
HUB_SETTINGS = """\
# The hub of several doors. config/hub.yaml in the source explains its settings.

role: hub
state_dir: state

recognition:
  engine: {engine}

mqtt:
  host: localhost

dashboard:
  port: 8081
"""
EIGENFACES = {
    "door": "  mode: face_and_pin  # eigenfaces are too weak to open a door alone\n",
    "recognition": "  liveness: false  # its models are a download\n",
}


def init(folder: Path, engine: str, *, hub: bool = False) -> Path:
    file = folder / "accessd.yaml"
    if file.exists():
        raise AccessdError(f"{file} exists already. Edit it, or name another folder.")
    make_state_dir(folder / "state")
    Database(folder / "state").close()
    extras = EIGENFACES if engine == "eigenfaces" else dict.fromkeys(EIGENFACES, "")
    file.write_text((HUB_SETTINGS if hub else SETTINGS).format(engine=engine, **extras))
    return file
