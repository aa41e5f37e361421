"""Finding the faces in a photo, where nobody has said how large they will be."""

from accessd.core.events import Reason
from accessd.recognition import quality
from accessd.vision.faces import Detector, Embedder, Face, Floats, Image

# Widths to look for, as shares of the longer side. The second search costs far more.
SEARCHES = (0.072, 0.015)
# A face at least this large beside the largest could just as well be the photo's subject.
RIVAL_SIZE = 0.6
# Beside a face that the photo is centred on, it takes more.
RIVAL_SIZE_OFF_CENTRE = 0.8


def probe(image: Image, detector: Detector, embedder: Embedder) -> tuple[Floats | Reason, int]:
    """The subject's vector, or why there is none, and how many faces could be the subject."""
    if not (faces := prominent_faces(image, detector)):
        return Reason.NO_FACE, 0
    return quality.vector_or_flaw(image, faces[0], embedder), len(faces)


def enrolment_flaw(faces: list[Face]) -> Reason | None:
    """What enrolment asks of a photo's prominent faces, beyond the door's gates."""
    if len(faces) != 1:
        return Reason.SEVERAL_FACES if faces else Reason.NO_FACE
    return None if quality.is_facing(faces[0]) else Reason.TURNED_AWAY


def prominent_faces(image: Image, detector: Detector, *, every_rival: bool = False) -> list[Face]:
    """The photo's subject, then any face that could be taken for it.

    Beside a small subject, smaller rivals show only in the second search, hence `every_rival`.
    """
    faces: list[Face] = []
    for share in SEARCHES:
        min_width_px = max(image.shape[:2]) * share
        faces = []
        for rough in sorted(detector.find(image, min_width_px), key=lambda face: -face.size):
            if faces and rough.size < faces[0].size * RIVAL_SIZE:
                break
            if (face := detector.refine(image, rough)) and quality.is_face(face):
                faces.append(face)
        if faces and faces[0].width * (RIVAL_SIZE if every_rival else 1) >= min_width_px:
            break
    # Someone cut by the edge of a photo that is centred on another face is a bystander.
    whole = [face for face in faces if _is_whole(face, image)]
    if (subject := next((face for face in whole if _is_central(face, image)), None)) is None:
        return faces
    least = subject.size * RIVAL_SIZE_OFF_CENTRE
    return [subject, *(face for face in whole if face is not subject and face.size >= least)]


def _is_whole(face: Face, image: Image) -> bool:
    height, width = image.shape[:2]
    return min(face.x, face.y, width - face.x - face.width, height - face.y - face.height) > 0


def _is_central(face: Face, image: Image) -> bool:
    return bool(abs(face.centre[0] - image.shape[1] / 2) < face.width / 4)
