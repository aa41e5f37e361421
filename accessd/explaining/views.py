"""Both views as HTML that runs no script: whole pages, or parts for the dashboard to frame."""

import base64
from collections.abc import Callable
from functools import partial
from importlib import resources

import cv2
import numpy as np

from accessd.core.people import Person
from accessd.evaluation.html import render
from accessd.explaining.explanation import Explanation
from accessd.explaining.gallery_map import RADIUS, GalleryMap
from accessd.store import faces
from accessd.store.database import Database
from accessd.vision import crops
from accessd.vision.eigenfaces import SIZE_PX
from accessd.vision.faces import Floats, Image
from accessd.vision.geometry import TEMPLATE

Address = Callable[[Person], str]  # of their page, in the dashboard


def explanation(
    db: Database,
    shown: Explanation,
    address: Address | None = None,
    reword: Callable[[str], str] = str,
) -> str:
    return _view("explanation", db, address, e=shown, template=TEMPLATE, reword=reword)


def gallery_map(db: Database, shown: GalleryMap, address: Address | None = None) -> str:
    places = np.array([each.place for each in shown.clusters])
    middle = (
        complex(places.real.min() + places.real.max(), places.imag.min() + places.imag.max()) / 2
    )
    width, height = (max(float(np.ptp(each)) + 1.6, 4) for each in (places.real, places.imag))
    frame = {"corner": middle - complex(width, height) / 2, "width": width, "height": height}
    return _view("map", db, address, m=shown, radius=RADIUS, **frame)


def _style() -> str:
    return (resources.files(__package__) / "static" / "views.css").read_text()


def _view(name: str, db: Database, address: Address | None, **values: object) -> str:
    values |= {"jpeg": _jpeg, "tile": _tile, "crop": partial(_crop, db), "address": address}
    template = f"{name}.html" if address else "page.html"
    return render(__package__, template, view=name, style=_style(), **values)


def _jpeg(image: Image) -> str:
    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def _tile(values: Floats) -> str:
    """A normalised face or an eigenface, stretched from black to white."""
    levels = (values - values.min()) / (np.ptp(values) or 1) * 255
    picture = levels.reshape(SIZE_PX[::-1]).astype(np.uint8)
    return _jpeg(cv2.resize(picture, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC))


def _crop(db: Database, person: Person, number: int = 1) -> str | None:
    """A paired door has none."""
    stored = faces.of_person(db, person.key)[number - 1 : number]
    crop = crops.decode(stored[0].crop) if stored else None
    return None if crop is None else _jpeg(crops.aligned(crop))
