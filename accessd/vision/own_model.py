"""An admin's own ONNX embedder."""

import cv2
import numpy as np

from accessd.config.settings import EmbedderSettings
from accessd.core.errors import AccessdError
from accessd.vision.faces import Embedding, Image, unit
from accessd.vision.geometry import ALIGNED_PX
from accessd.vision.network import Network

LENGTHS = range(16, 4097)


class OwnModel:
    knows_mirror_images = True  # face networks are trained on both

    def __init__(self, settings: EmbedderSettings, threads: int) -> None:
        self._settings = settings
        path, fix = settings.path, "Correct recognition.embedder in the settings."
        self.name, graph = settings.read()
        try:
            self._network = Network(graph, threads)
            if (side_px := self._network.side_px) not in (settings.size, None):
                raise ValueError(f"it wants `size: {side_px}`")
            length = len(self.embed(np.zeros((ALIGNED_PX, ALIGNED_PX, 3), np.uint8)).vector)
        except Exception as error:  # onnxruntime's errors have no common base
            cause = " ".join(str(error).rpartition(" : ")[2].split()).rstrip(".")
            raise AccessdError(
                f"{path} is not an ONNX model that takes one colour picture of {settings.size} by "
                f"{settings.size} floats: {cause}. {fix}"
            ) from error
        if length not in LENGTHS:
            raise AccessdError(
                f"{path} is not a face embedder: it gives {length:,} numbers, where {LENGTHS[0]} "
                f"to {LENGTHS[-1]:,} are expected. {fix}"
            )

    def embed(self, aligned: Image) -> Embedding:
        settings = self._settings
        picture = cv2.resize(aligned, (settings.size, settings.size))
        if settings.channels == "rgb":
            picture = picture[:, :, ::-1]
        raw = self._network.run((picture - settings.mean) / settings.std)[0].ravel()
        is_face = bool(np.isfinite(raw).all() and raw.any())
        return Embedding(unit(raw if is_face else np.zeros_like(raw)), is_face)
