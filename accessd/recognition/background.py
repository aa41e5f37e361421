"""What faces in general look like to one engine: the yardstick for every similarity."""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from accessd.vision.faces import Floats, unit


def _encoded(array: Floats) -> str:
    np.save(content := io.BytesIO(), array.astype("<f2"))
    return base64.b64encode(content.getvalue()).decode()


def _decoded(text: str) -> Floats:
    return np.asarray(np.load(io.BytesIO(base64.b64decode(text))), np.float32)


Array = Annotated[Floats, PlainValidator(_decoded), PlainSerializer(_encoded)]


@dataclass(frozen=True, eq=False)
class Cohort:
    """Average faces of many kinds of people. They stand in where a site has few of one kind."""

    centres: Array
    usual: float  # how near an ordinary face is to them


@dataclass(frozen=True, eq=False)
class Background:
    # By gallery size: how near an ordinary face is to the colleagues most like it.
    usual: dict[int, float] = field(default_factory=dict)
    # A matrix that stresses how people differ, over how one person's photos do.
    space: Array | None = None
    cohort: Cohort | None = None

    def project(self, vectors: Floats) -> Floats:
        return vectors if self.space is None else unit(vectors @ self.space)


def log_interpolated(at: float, points: Iterable[float], values: Iterable[float]) -> float:
    """Level beyond both ends. The points rise."""
    return float(np.interp(np.log(at), np.log(list(points)), list(values)))
