"""Whether some words say that consent was given."""

import re
from dataclasses import dataclass
from enum import StrEnum

from accessd.core.errors import AccessdError

MAX_CHARS = 2000
_NO = (
    "no|n|false|0|declined?|refused?|withdrawn|withdrew|revoked|denied|objected|opt(ed)?.?out"
    "|nein|falsch|non|faux|nee|nej|n[aã]o|falso|nie|нет|[✗✘❌]"
)
_NOT_YET = (
    r"not|never|none|without|cannot|\w+n['\u2019]t|n/?a|null|nil|pending|awaiting|awaited|waiting"
    "|unsigned|unknown|outstanding|missing|lost|expired|due|sent|asked|requested|maybe|tb[acd]"
    "|to|will|needs?|needed|required"
)
_YES = (
    r"yes|y|true|1|1\.0|x|ok|okay|signed|given|agreed|granted|consent(ed)?|accepted|received"
    "|written|form|opt(ed)?.?in|ja|j|wahr|oui|vrai|s[iíì]|sim|tak|verdadero|да|[✓✔☑✅]"
)
_DATE = r"\d{1,4}[-/. ](\d\d?|[a-z]{3,9})[-/. ]\d{1,4}(?:[ t][\d:.]+)?|[a-z]{3,9} \d\d?,? \d{4}"


class Answer(StrEnum):
    YES = "yes"
    NO = "no"
    NOT_YET = "not_yet"


@dataclass(frozen=True)
class Consent:
    text: str
    notice: str | None = None  # if not the one in the settings

    @classmethod
    def stated(cls, text: str, notice: str | None = None) -> "Consent":
        """In an admin's own words, so anything counts that is not plainly a no."""
        text = text.encode(errors="replace").decode().strip()
        denial = rf"\W*(({_NO}|{_NOT_YET})\W*|(no|not) (yet|consent|given|signed)\b.*)?"
        if re.fullmatch(denial, text.casefold()):
            raise AccessdError(
                "No face is enrolled without consent. Say how it was given, as in "
                '--consent "signed form, 4 January".'
            )
        if max(len(text), len(notice or "")) > MAX_CHARS:
            raise AccessdError(f"The consent note is over {MAX_CHARS:,} characters. Shorten it.")
        return cls(text, notice and notice.encode(errors="replace").decode().strip())


def answer_in(cell: str) -> Answer:
    """In a spreadsheet only a plain yes counts, since the cell may say anything."""
    text = cell.casefold().replace("\ufe0f", "")

    def says(words: str) -> bool:
        return bool(re.search(rf"(?<![\w/])({words})(?![\w/])", text))

    text, dated = re.subn(_DATE, " ", text)
    if says(_NOT_YET) or "?" in text or not (dated or text.strip(" -\u2013\u2014")):
        return Answer.NOT_YET
    if re.match(rf"\W*(consent\W+)?({_NO})(?![\w/])", text):
        return Answer.NO
    text = re.sub(r"\bno\.? ?\d+|\bv?\d+\.\d+\b(?<!^1\.0)", " ", text)  # form no. 12, v2.0
    if not says(_NO) and (says(_YES) or (dated and not re.search(r"\w", text))):
        return Answer.YES
    raise AccessdError(f"Cannot tell whether {cell[:60]!r} is consent. Write yes or no.")
