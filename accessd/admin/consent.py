"""Whether some words say that consent was given."""

import re
from dataclasses import dataclass
from enum import StrEnum

from accessd.core.errors import AccessdError

MAX_CHARS = 2000
EXAMPLE = '--consent "signed form, 4 January"'
_NO = (
    "no|n|false|declined?|refused?|withdrawn|withdrew|withheld|revoked|denied|objected|optout"
    "|nein|falsch|non|faux|nee|nej|ei|n[aã]o|falso|nie|нет|[✗✘❌]"
)
_NOT_YET = (
    r"not|never|none|without|cannot|\w+n't|na|null|nil|pending|awaiting|awaited|waiting|unsigned"
    "|unknown|outstanding|missing|lost|expired|due|sent|emailed|asked|requested|maybe|tb[acd]"
    "|to|will|needs?|needed|required|ausstehend|offen"
)
_YES = (
    "yes|y|true|x|ok|okay|signed|given|agreed?|granted|consent(ed|s)?|accepted|received|obtained"
    "|confirmed|written|form|optin|ja|j|wahr|oui|o|vrai|s[iíì]|sim|tak|verdadero|kyllä|да|[✓✔☑✅]"
)
# Words that may stand beside an answer, and change nothing.
_FILLER = (
    "consent|form|on|in|at|of|the|a|by|with|via|and|am|le|el|i|hr|file|filed|paper|writing|person"
    "|email|online|onboarding|induction|notice|release|biometric|face|privacy|gdpr|bipa|version|ref"
    r"|v|[a-z]{0,2}\d+\w{0,2}|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    "(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
)
_DAY, _YEAR = "(0?[1-9]|[12][0-9]|3[01])", r"(20)?[1-9]\d"
_DATE = (
    rf"(?<!\d)(20\d\d[-/.]{_DAY}[-/.]{_DAY}|{_DAY}[-/. ]({_DAY}|[a-z]{{3,9}})[-/. ]{_YEAR}"
    rf"|[a-z]{{3,9}} {_DAY},? 20\d\d)(?!\d)([ t]\d\d?:[\d:.]+z?)?"
)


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
        denial = rf"0|(consent )?({_NO}|{_NOT_YET})|(no|not) (yet|consent|given|signed)\b.*|"
        if re.fullmatch(denial, " ".join(_words(text))):
            raise AccessdError(
                f"No face is enrolled without consent. Say how it was given, as in {EXAMPLE}."
            )
        if max(len(text), len(notice or "")) > MAX_CHARS:
            raise AccessdError(f"The consent note is over {MAX_CHARS:,} characters. Shorten it.")
        return cls(text, notice and notice.encode(errors="replace").decode().strip())


def answer_in(cell: str) -> Answer:
    """A cell may say anything. A yes enrols and a no erases, so each must say nothing else."""
    text = cell.casefold()
    undated, dates = re.subn(_DATE, lambda date: " ".join(re.findall("[a-z]{3,}", date[0])), text)
    words = _words(re.sub(r"\bno\. ?(?=\d)|(?<=form )no (?=\d)", "#", undated))

    def are_all(kinds: str) -> bool:
        return all(re.fullmatch(f"{kinds}|{_FILLER}", word) for word in words)

    def has(kind: str) -> bool:
        return any(re.fullmatch(kind, word) for word in words)

    if has(_NOT_YET) or "?" in text or not (dates or words):
        return Answer.NOT_YET
    if words == ["0"] or (has(_NO) and are_all(_NO)):
        return Answer.NO
    if (words == ["1"] or has(_YES) or dates) and are_all(_YES):
        return Answer.YES
    raise AccessdError(f"Cannot tell whether {cell[:60]!r} is consent. Write yes or no.")


def dates_in(cell: str) -> list[str]:
    """As they are written, without any time of day."""
    return [found[1] for found in re.finditer(_DATE, cell.casefold())]


def _words(text: str) -> list[str]:
    text = re.sub(r"\bn[/.]a\b", "na", text.casefold().replace("\u2019", "'"))
    text = re.sub(r"\bopt(?:ed)?\W?(in|out)\b", r"opt\1", re.sub(r"^([01])\.0$", r"\1", text))
    return re.findall(r"[\w']+|[✓✔☑✅✗✘❌]", text)
