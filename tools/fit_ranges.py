"""Write the range of each of SFace's channels, which its int8 form is rounded within.

    python tools/fit_ranges.py FACES

FACES holds lfw/ and muct/. One photo each of a few hundred people is enough. Each is also shown in
grey and with less contrast, as a poor camera would show it.
"""

from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import numpy as np
from onnx import helper

from accessd.evaluation.rig import Rig
from accessd.recognition import stills
from accessd.vision import geometry, models, photos
from accessd.vision.albums import read_album
from accessd.vision.faces import Detector, Image
from accessd.vision.graphs.graph import FLOAT, Graph
from accessd.vision.graphs.integers import RANGES, layers
from accessd.vision.graphs.layers import fold_norms
from accessd.vision.network import Network

PEOPLE = {"lfw": 250, "muct": 50}
# Clipping one value in a rare face costs less than coarser steps for all.
PERCENTILE, MARGIN = 99, 1.1


@click.command(help=__doc__)
@click.argument("faces", type=click.Path(exists=True, path_type=Path))
def main(faces: Path) -> None:
    rig = Rig.built_in(allow_int8=False)
    graph = Graph(models.read(models.SFACE, rig.settings.models_folder))
    fold_norms(graph)
    names = [node.output[0] for layer in layers(graph) for node in layer]
    graph.outputs = [helper.make_tensor_value_info(name, FLOAT, None) for name in names]
    network, lows, highs, means = Network(graph.serialised(), threads=1), [], [], []
    for aligned in samples(faces, rig.engine.detector):
        outputs = network.run(aligned[:, :, ::-1])
        lows.append(np.concatenate([each.min(axis=(1, 2)) for each in outputs[::2]]))
        highs.append(np.concatenate([each.max(axis=(1, 2)) for each in outputs[::2]]))
        means.append(np.concatenate([each.mean(axis=(1, 2)) for each in outputs[1::2]]))
    low = np.percentile(lows, 100 - PERCENTILE, axis=0).clip(max=0) * MARGIN
    high = np.percentile(highs, PERCENTILE, axis=0).clip(min=0) * MARGIN
    np.save(RANGES, np.array([low, high, np.mean(means, axis=0)], np.float16))
    print(f"{len(low):,} channels, from {len(lows)} pictures. Raise runtime.RECIPE.")


def samples(faces: Path, detector: Detector) -> Iterator[Image]:
    for name, count in PEOPLE.items():
        for files in list(read_album(faces / name).people.values())[:count]:
            image = photos.decode(photos.read(files[0]))
            for face in stills.prominent_faces(image, detector)[:1]:
                aligned = geometry.align(image, face)
                grey = cv2.cvtColor(geometry.grey(aligned), cv2.COLOR_GRAY2BGR)
                yield from (aligned, grey, aligned // 2)


if __name__ == "__main__":
    main()
