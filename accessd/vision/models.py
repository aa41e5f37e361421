"""The model files: where they come from, and proof that they are the right ones."""

import hashlib
import logging
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from accessd.core.errors import AccessdError


@dataclass(frozen=True)
class Model:
    name: str
    repository: str
    filename: str
    sha256: tuple[str, ...]  # every export known to be good


YUNET = Model(
    "yunet",
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar_int8bq.onnx",
    ("49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",),
)
SFACE = Model(
    "sface",
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec_int8bq.onnx",
    ("fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",),
)
MINIFASNET_V2 = Model(
    "minifasnet_v2",
    "yakhyo/uniface-weights",
    "minifasnet_v2.onnx",
    (
        "b32929adc2d9c34b9486f8c4c7bc97c1b69bc0ea9befefc380e4faae4e463907",
        "4eed38f0bde33c9b805942a5f25e42ce1161e2bda545254be622be957727794e",
    ),
)
MINIFASNET_V1SE = Model(
    "minifasnet_v1se",
    "yakhyo/uniface-weights",
    "minifasnet_v1se.onnx",
    (
        "ebab7f90c7833fbccd46d3a555410e78d969db5438e169b6524be444862b3676",
        "d819a69bac6b9ade2a0f4d9b60b618e1260f7bf3ba1fddff6c5d82131cb1083f",
    ),
)
ALL = (YUNET, SFACE, MINIFASNET_V2, MINIFASNET_V1SE)


def read(model: Model, folder: Path) -> bytes:
    path = folder / model.filename
    fix = "Run `accessd models fetch`, or set ACCESSD_MODELS to a folder that holds the models."
    try:
        content = path.read_bytes()
    except OSError as error:
        raise AccessdError(f"Cannot read the model {path}: {error.strerror}. {fix}") from error
    if hashlib.sha256(content).hexdigest() not in model.sha256:
        raise AccessdError(f"The model {path} is damaged: its checksum is wrong. {fix}")
    return content


def is_at_hand(model: Model, folder: Path) -> bool:
    try:
        read(model, folder)
    except AccessdError:
        return False
    return True


def fetch(model: Model, folder: Path, source: Path | None = None) -> None:
    """From the hub, or from another folder. Only a file with the right checksum arrives."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".download-") as name:
        scratch = Path(name)
        if source is None:
            _download(model, scratch)
        elif (source / model.filename).is_file():
            shutil.copyfile(source / model.filename, scratch / model.filename)
        else:
            raise AccessdError(
                f"{source} has no {model.filename}. Put it there, from {model.repository} on "
                "Hugging Face."
            )
        if not is_at_hand(model, scratch):
            what = source / model.filename if source else f"The download of {model.filename}"
            raise AccessdError(
                f"{what} has the wrong checksum and was not used. "
                f"Download it again, or copy a good file into {folder}."
            )
        (scratch / model.filename).chmod(0o644)  # whoever fetches it, the service must read it
        (scratch / model.filename).replace(folder / model.filename)


def _download(model: Model, scratch: Path) -> None:
    from huggingface_hub import hf_hub_download

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it narrates each retry
    try:
        hf_hub_download(model.repository, model.filename, local_dir=scratch, token=False)
    except Exception as error:  # the hub's releases differ in which HTTP client's errors escape
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise AccessdError(
            f"Cannot download {model.filename} from {model.repository} on Hugging Face: "
            f"{cause}. Check the connection, or get the files that docs/commands.md lists on "
            "another machine, and name their folder with --from."
        ) from error
