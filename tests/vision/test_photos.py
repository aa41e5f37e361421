import io

import cv2
import numpy as np
import pytest
from PIL import Image

from accessd.core.errors import AccessdError
from accessd.vision import photos
from tests.support import face

UPRIGHT = (face("s5") * (0.5, 0.8, 1.0)).astype(np.uint8)
T = Image.Transpose
# What a camera stores for each EXIF orientation.
STORED = {
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}


def saved(kind, change=lambda photo: photo, **options):
    content = io.BytesIO()
    change(Image.fromarray(UPRIGHT[:, :, ::-1])).save(content, kind, **options)
    return content.getvalue()


def assert_upright(content):
    assert cv2.absdiff(photos.decode(content), UPRIGHT).mean() < 3


@pytest.mark.parametrize("orientation", STORED)
def test_phone_photo_is_turned_upright(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert_upright(saved("JPEG", lambda photo: photo.transpose(STORED[orientation]), exif=exif))


@pytest.mark.parametrize(
    ("kind", "mode"), [("HEIF", "RGB"), ("WEBP", "RGB"), ("PNG", "RGBA"), ("JPEG", "CMYK")]
)
def test_usual_formats_give_the_same_picture(kind, mode):
    assert_upright(saved(kind, lambda photo: photo.convert(mode)))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "HEIF", "WEBP"])
@pytest.mark.parametrize("share", [0, 0.001, 0.5])
def test_cut_off_file_is_refused(kind, share):
    content = saved(kind)
    with pytest.raises(AccessdError, match="damaged"):
        photos.decode(content[: int(len(content) * share)])


def test_16_bit_grey_is_not_clipped_to_white():
    content = cv2.imencode(".png", UPRIGHT[:, :, 2].astype(np.uint16) * 257)[1].tobytes()
    assert (photos.decode(content)[:, :, 0] == UPRIGHT[:, :, 2]).all()


def test_huge_picture_is_refused_from_its_header():
    with pytest.raises(AccessdError, match="megapixels"):
        photos.decode(b"P5 20000 20000 255 ")


def test_48_megapixels_are_not_decoded_in_full():
    content = saved("JPEG", lambda photo: photo.resize((8000, 6000), Image.Resampling.NEAREST))
    assert photos.decode(content).shape == (1500, 2000, 3)


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "HEIF"])
def test_large_photo_is_reduced_and_still_turned_upright(kind):
    exif = Image.Exif()
    exif[0x0112] = 6

    def large(photo):
        return photo.resize((3200, 2400), Image.Resampling.NEAREST).transpose(STORED[6])

    picture = photos.decode(saved(kind, large, exif=exif.tobytes()))
    assert picture.shape == (1200, 1600, 3)
    assert cv2.absdiff(cv2.resize(picture, (640, 480)), UPRIGHT).mean() < 3


def test_what_is_transparent_is_not_seen():
    def cut_out(photo):
        photo.putalpha(0)
        return photo

    assert (photos.decode(saved("PNG", cut_out)) == photos.BACKDROP).all()


def test_huge_file_is_refused_from_its_size(tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(10**11)
    with pytest.raises(AccessdError, match="over 100 MB"):
        photos.read(tmp_path / "huge.jpg")
