"""What one machine makes of a scene: tools/check_arm.py runs this on each, and compares.

python tools/arm_probe.py SCENE DOOR
"""

import json
import platform
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy
from click.testing import CliRunner

from accessd.cli.main import main
from accessd.config.loading import load
from accessd.recognition import stills
from accessd.recognition.engine import open_engine
from accessd.store.database import Database
from accessd.vision import models
from accessd.vision.faces import Embedder
from accessd.vision.graphs.forms import INT8
from accessd.vision.network import Network
from accessd.vision.sface import SFace


def probe(scene: Path, door: Path) -> dict[str, Any]:
    config = door / "accessd.yaml"

    def run(*words: object) -> list[dict[str, Any]]:
        done = CliRunner().invoke(main, ["-c", str(config), *map(str, words), "--json"])
        if done.exit_code:
            raise SystemExit(f"{words[0]}: {done.output} {done.exception!r}")
        return [json.loads(line) for line in done.stdout.splitlines()]

    run("init", door)
    # In integers, a last bit that differs in the picture grows into a whole step of rounding.
    floats = "recognition:\n  allow_int8: false\n"
    config.write_text(config.read_text().replace("recognition:\n", floats))
    people = sorted((scene / "staff").iterdir())
    enrolled = [run("enroll", p.name, *sorted(p.iterdir()), "--consent", "test")[0] for p in people]
    photos = sorted((scene / "probes").iterdir())
    identified, events = run("identify", *photos), []
    for liveness in ("true", "false"):
        text = config.read_text().replace("  liveness: true\n", "")
        config.write_text(text.replace("recognition:\n", f"recognition:\n  liveness: {liveness}\n"))
        events += [event for clip in sorted(scene.glob("clip*")) for event in run("replay", clip)]
    with Database(door / "state") as db:
        engine = open_engine(load(config), db)
    images = [numpy.asarray(cv2.imread(str(photo))) for photo in photos]
    published = models.read(models.SFACE, load(config).recognition.models_folder)

    def embeddings(embedder: Embedder) -> list[list[float]]:
        vectors = (stills.probe(image, engine.detector, embedder)[0] for image in images)
        return [vector.tolist() for vector in vectors if not isinstance(vector, str)]

    return {
        "machine": f"{platform.machine()}, Python {platform.python_version()}, "
        f"NumPy {numpy.__version__}, OpenCV {cv2.__version__}",
        "enrol": [(each["id"], each["result"], each["faces"]) for each in enrolled],
        "identify": [(each["person"], each["reason"]) for each in identified],
        "replay": [(e["type"], e["person"], e["reason"], e.get("position_s")) for e in events],
        "embeddings": embeddings(engine.embedder),
        "int8": embeddings(SFace(Network(INT8.of(published), threads=1))),
    }


if __name__ == "__main__":
    print(json.dumps(probe(*map(Path, sys.argv[1:]))))
