"""A small text file, as editors and spreadsheets save it."""

from pathlib import Path

import charset_normalizer

from accessd.core.errors import AccessdError

MAX_MEGABYTES = 20
# A short file fits many rarer ones by chance.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path, expected: str) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_MEGABYTES * 1_000_000 + 1)
    if len(content) > MAX_MEGABYTES * 1_000_000:
        raise AccessdError(f"{path} is over {MAX_MEGABYTES} MB. {expected}")
    if (
        text := charset_normalizer.from_bytes(content, threshold=1, cp_isolation=ENCODINGS).best()
    ) is None:
        raise AccessdError(f"{path} is not a text file. {expected}")
    return str(text)
