"""Photo files, as phones and cameras make them."""

import io
import os
import threading
import warnings
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image as Pillow
from PIL import ImageOps

from accessd.core.errors import AccessdError
from accessd.vision.faces import Image

MAX_MEGABYTES = 100
MAX_MEGAPIXELS = 120
# Detail beyond this is of no use to a 112-pixel embedder, and JPEG can skip decoding it.
WORKING_SIDE_PX = 1600
PREVIEW_SIDE_PX = 640
# Only JPEG can be decoded smaller. Four threads with 48 MP each would fill a Pi's memory.
LARGE_PIXELS = 16_000_000
BACKDROP = (200, 200, 200)
FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "BMP", "TIFF", "GIF", "PPM")

pillow_heif.register_heif_opener()
SUFFIXES = {suffix for suffix, kind in Pillow.registered_extensions().items() if kind in FORMATS}
Pillow.MAX_IMAGE_PIXELS = None  # `decode` has the limit, with a message for users
warnings.filterwarnings("ignore", module=r"PIL\.")  # about metadata that we do not use
_one_at_a_time = threading.Lock()


def read(path: Path) -> bytes:
    limit = MAX_MEGABYTES * 1_000_000
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # none for a pipe
            content = b"" if size > limit else file.read(size or limit + 1)
    except IsADirectoryError:
        raise AccessdError(f"It is a folder. Name the photos in it, as in {path}/*.") from None
    except FileNotFoundError:
        raise AccessdError("There is no such file. Check its name and its folder.") from None
    except (OSError, ValueError) as error:
        raise AccessdError(f"Cannot read it: {getattr(error, 'strerror', error)}.") from error
    if max(size, len(content)) > limit:
        raise AccessdError(f"It is over {MAX_MEGABYTES} MB. Save a smaller copy.")
    return content


def decode(
    content: bytes, side_px: int = WORKING_SIDE_PX, max_megapixels: int = MAX_MEGAPIXELS
) -> Image:
    """Upright, in BGR."""
    try:
        photo: Pillow.Image = Pillow.open(io.BytesIO(content), formats=FORMATS)
        if photo.width * photo.height > max_megapixels * 1_000_000:
            raise AccessdError(f"It is over {max_megapixels} megapixels. Save a smaller copy.")
        shrink = max(1, max(photo.size) // side_px)
        photo.draft("RGB", (-(-photo.width // shrink), -(-photo.height // shrink)))
        with _one_at_a_time if photo.width * photo.height > LARGE_PIXELS else nullcontext():
            photo = _reduced(photo)
        ImageOps.exif_transpose(photo, in_place=True)
        pixels = photo.tobytes("raw", "BGR")
    except MemoryError:
        raise AccessdError("It is too large for this machine. Save a smaller copy.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise AccessdError(
            "It is damaged or in an unsupported format. Use a whole JPEG, PNG, HEIC or WebP file."
        ) from error
    return np.frombuffer(pixels, np.uint8).reshape(photo.height, photo.width, 3)


def preview(content: bytes) -> Image | None:
    """Of a JPEG only: any other format takes as long to decode small as whole."""
    return decode(content, PREVIEW_SIDE_PX) if content.startswith(b"\xff\xd8") else None


def _reduced(photo: Pillow.Image) -> Pillow.Image:
    """In RGB, and at under twice the working size. It keeps its orientation tag."""
    photo.load()
    info = photo.info
    if photo.mode.startswith("I"):  # 16-bit grey, which Pillow would clip to white
        photo = Pillow.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    mode = "RGBA" if photo.has_transparency_data else "RGB"
    photo = photo if photo.mode == mode else photo.convert(mode)
    if (shrink := max(photo.size) // WORKING_SIDE_PX) > 1:
        photo = photo.reduce(shrink)
    if mode == "RGBA":  # what was cut away is often still there, and may be another face
        photo = Pillow.composite(photo, Pillow.new("RGB", photo.size, BACKDROP), photo)
    photo.info = info
    return photo
