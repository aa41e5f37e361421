"""A peer's side of measure_accuracy.py, run in the peer's own environment.

    python peer_vectors.py opencv|face_recognition FOLDER

FOLDER has `files.txt`, and OpenCV's models. Each file gets a row in `vectors.npy`: the vector of
the face nearest to its centre, or zeros if none was found.
"""

import sys
from pathlib import Path

import numpy as np
import peer_pipelines
from PIL import Image

folder = Path(sys.argv[2])
embed = getattr(peer_pipelines, sys.argv[1])(folder, peer_pipelines.most_central)
files = (folder / "files.txt").read_text().splitlines()
vectors = np.zeros((len(files), 128), np.float32)
for row, file in enumerate(files):
    picture = np.ascontiguousarray(np.array(Image.open(file).convert("RGB"))[:, :, ::-1])
    if (vector := embed(picture)) is not None:
        vectors[row] = vector
np.save(folder / "vectors.npy", vectors)
