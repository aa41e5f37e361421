"""The SFace embedder."""

import numpy as np

from accessd.vision.faces import Embedding, Image, unit
from accessd.vision.network import Network

# SFace's raw output is short for a face that it cannot make out, and such faces match each other.
MIN_LENGTH = 8.5


class SFace:
    name = "sface"
    knows_mirror_images = True

    def __init__(self, network: Network) -> None:
        self._network = network

    def embed(self, aligned: Image) -> Embedding:
        (raw,) = self._network.run(aligned[:, :, ::-1])
        return Embedding(unit(raw), is_face=bool(np.linalg.norm(raw) >= MIN_LENGTH))
