"""A drawing of a face, to check and time the models on: no photo of one may ship."""

import cv2
import numpy as np

from accessd.vision.faces import Image

# Ellipses on the aligned picture: centre, radii and colour.
SKIN = [((56, 60), (42, 56), (120, 140, 170))]
BROWS = [((x, 42), (10, 3), (70, 70, 70)) for x in (38, 74)]
EYES = [((x, 52), (7, 3), (40, 40, 40)) for x in (38, 74)]
NOSE_AND_MOUTH = [((56, 75), (8, 3), (80, 80, 130)), ((56, 92), (15, 3), (80, 80, 130))]


def sketch(side_px: int) -> Image:
    picture = np.full((112, 112, 3), 70, np.uint8)
    for centre, radii, colour in SKIN + BROWS + EYES + NOSE_AND_MOUTH:
        cv2.ellipse(picture, centre, radii, 0, 0, 360, colour, cv2.FILLED)
    return cv2.resize(cv2.GaussianBlur(picture, (0, 0), 1.5), (side_px, side_px))
