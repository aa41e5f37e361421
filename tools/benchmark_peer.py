"""A peer's side of benchmark.py: given a file of frames, it answers with the CPU time of each.

python benchmark_peer.py opencv|face_recognition FOLDER [SHRINK]
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import peer_pipelines

name, folder, shrink = sys.argv[1], Path(sys.argv[2]), map(int, sys.argv[3:])
embed = getattr(peer_pipelines, name)(folder, peer_pipelines.largest, *shrink)
gallery = np.random.default_rng(0).standard_normal((100, 128), np.float32)
for line in sys.stdin:
    timings = []
    for frame in np.load(line.strip()):
        began_s = time.process_time()
        probe = embed(frame)
        best = None if probe is None else (gallery @ probe).argmax()
        timings.append((time.process_time() - began_s, best is not None))
    print(json.dumps(timings), flush=True)
