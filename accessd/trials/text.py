"""A small text file, as editors and spreadsheets save it."""

from pathlib import Path

import charset_normalizer

from accessd.core.errors import AccessdError

MAX_MEGABYTES = 20
# A short file fits others by chance: with cp1250 or cp932 here, Western names are misread.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "cp1251", "cp1253"]


def read_bytes(path: Path, expected: str) -> bytes:
    with path.open("rb") as file:
        content = file.read(MAX_MEGABYTES * 1_000_000 + 1)
    if len(content) > MAX_MEGABYTES * 1_000_000:
        raise AccessdError(f"{path} is over {MAX_MEGABYTES} MB. {expected}")
    return content


def decode(
    content: bytes, path: Path, expected: str, encoding: str | None = None
) -> tuple[str, str]:
    """The text, and its encoding."""
    allowed = [encoding] if encoding else ENCODINGS
    text = charset_normalizer.from_bytes(content, threshold=1, cp_isolation=allowed).best()
    if text is None:
        raise AccessdError(f"{path} is not text in {encoding or 'a usual encoding'}. {expected}")
    return str(text), text.encoding


def read_text(path: Path, expected: str) -> str:
    return decode(read_bytes(path, expected), path, expected)[0]
