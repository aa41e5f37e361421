"""Photo files, as phones and cameras make them."""

import io
import warnings
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image as Pillow
from PIL import ImageOps

from accessd.core.errors import AccessdError
from accessd.vision import geometry
from accessd.vision.faces import Image

MAX_MEGABYTES = 100
MAX_MEGAPIXELS = 120
# Detail beyond this is of no use to a 112-pixel embedder, and JPEG can skip decoding it.
WORKING_SIDE_PX = 1600
FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "BMP", "TIFF", "GIF", "PPM")

pillow_heif.register_heif_opener()
SUFFIXES = {suffix for suffix, kind in Pillow.registered_extensions().items() if kind in FORMATS}
Pillow.MAX_IMAGE_PIXELS = None  # `decode` has the limit, with a message for users


def read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_MEGABYTES * 1_000_000 + 1)
    except IsADirectoryError:
        raise AccessdError(f"It is a folder. Name the photos in it, as in {path}/*.") from None
    except OSError as error:
        raise AccessdError(f"Cannot read it: {error.strerror}.") from error
    if len(content) > MAX_MEGABYTES * 1_000_000:
        raise AccessdError(f"It is over {MAX_MEGABYTES} MB. Save a smaller copy.")
    return content


def decode(content: bytes) -> Image:
    """Upright, in BGR."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about metadata that we do not use
            photo: Pillow.Image = Pillow.open(io.BytesIO(content), formats=FORMATS)
            if photo.width * photo.height > MAX_MEGAPIXELS * 1_000_000:
                raise AccessdError(f"It is over {MAX_MEGAPIXELS} megapixels. Save a smaller copy.")
            shrink = max(1, max(photo.size) // WORKING_SIDE_PX)
            photo.draft("RGB", (-(-photo.width // shrink), -(-photo.height // shrink)))
            ImageOps.exif_transpose(photo, in_place=True)
            if photo.mode.startswith("I"):  # 16-bit grey, which Pillow would clip to white
                photo = Pillow.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
            colour = photo if photo.mode == "RGB" else photo.convert("RGB")
            pixels = colour.tobytes("raw", "BGR")
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise AccessdError(
            "It is damaged or in an unsupported format. Use a whole JPEG, PNG, HEIC or WebP file."
        ) from error
    image: Image = np.frombuffer(pixels, np.uint8).reshape(colour.height, colour.width, 3)
    while max(image.shape[:2]) >= 2 * WORKING_SIDE_PX and min(image.shape[:2]) > 1:
        image = geometry.scaled(image, 0.5)
    return image
