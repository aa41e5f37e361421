"""A person, as far as the door needs to know them."""

import re
import unicodedata
from dataclasses import dataclass
from enum import StrEnum

from accessd.core.errors import AccessdError

MAX_PEOPLE = 10_000
MAX_LABEL_CHARS = 120


class Status(StrEnum):
    ACTIVE = "active"
    SUSPENDED = "suspended"
    REVOKED = "revoked"
    ERASED = "erased"  # only the key is left, for the log's sake


@dataclass(frozen=True)
class Person:
    key: int  # internal: what events and templates refer to
    id: str
    name: str
    status: Status


def folded(text: str) -> str:
    """For telling whether two spellings name the same person."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def searchable(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def without_zeros(person_id: str) -> str:
    """A spreadsheet saves 007 as 7."""
    return person_id.lstrip("0") if person_id.isdecimal() else person_id


def label(text: str, what: str) -> str:
    """An ID or a name in one spelling: macOS stores a folder named Zoë with other code points."""
    text = re.sub(r"[ \xa0]+", " ", unicodedata.normalize("NFC", text).strip())
    if not text:
        raise AccessdError(f"The {what} is empty. Give one.")
    if len(text) > MAX_LABEL_CHARS:
        raise AccessdError(f"The {what} is too long. Keep it to {MAX_LABEL_CHARS} characters.")
    if any(unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") for char in text):
        raise AccessdError(f"The {what} {text!r} holds a control character or is not UTF-8.")
    return text


def identifier(text: str, what: str) -> str:
    """A new label that will stand in an address, where a browser would drop these two."""
    if (text := label(text, what)) in (".", ".."):
        raise AccessdError(f"The {what} is only dots. Choose another.")
    return text
