"""How often `doctor` fails a real camera's picture: as it is, and once it has been spoiled.

python tools/measure_pictures.py FOLDER...    # each holds a folder of photos per person
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from accessd.config.settings import RecognitionSettings
from accessd.doctor.findings import FAILED
from accessd.doctor.picture import Sample, judge, turn_to_upright
from accessd.recognition.engine import open_detector
from accessd.vision.faces import Image
from accessd.vision.runtime import Runtime

PHOTOS_EACH = 3
# Each with a word of the message that should follow.
SPOILERS: dict[str, tuple[Callable[[Image], Image], str]] = {
    "as it is": (lambda image: image, ""),
    "blurred by 3 px": (lambda image: cv2.GaussianBlur(image, (0, 0), 3), "focus"),
    "at 15% of the light": (lambda image: cv2.convertScaleAbs(image, alpha=0.15), "dark"),
}


def main() -> None:
    if not (sys.argv[1:] and all(Path(each).is_dir() for each in sys.argv[1:])):
        sys.exit(__doc__)
    settings, chance = RecognitionSettings(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as cache:
        detector = open_detector("yunet", Runtime.of(settings, Path(cache)))
    for folder in map(Path, sys.argv[1:]):
        people = [sorted(person.iterdir()) for person in sorted(folder.iterdir())]
        photos = [photo for each in people for photo in each[:: -(len(each) // -PHOTOS_EACH)]]
        for name, (spoil, cause) in SPOILERS.items():
            failures = Counter[str]()
            for photo in photos:
                image = spoil(np.asarray(cv2.imread(str(photo))))
                noisy = (image + chance.normal(0, 2, image.shape)).clip(0, 255).astype(np.uint8)
                found = judge([Sample.of(noisy, detector, settings.close)])
                failures.update(f.message.split(".")[0] for f in found if f.result is FAILED)
                failures.update(["turned"] * bool(turn_to_upright(noisy, detector)))
            count = sum(n for message, n in failures.items() if cause in message)
            print(f"{folder}, {name}: {count} of {len(photos)}  {dict(failures)}")


if __name__ == "__main__":
    main()
