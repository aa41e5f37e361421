"""Typing a PIN, and the delays that make guessing one hopeless."""

import math

ENTER, CLEAR = "#", "*"
MIN_PIN_DIGITS, USUAL_PIN_DIGITS, MAX_PIN_DIGITS = 6, 8, 12
# Digits that someone typed and walked away from must not spoil the next person's PIN.
KEY_GAP_S = 5.0

DELAYS_S = (0, 0, 0, 5, 10, 20, 40, 80, 160, 300)  # by the number of wrong PINs
# Longer than the longest delay, so that waiting to be forgiven buys no more guesses.
FORGIVEN_S = 600.0


class Typing:
    def __init__(self) -> None:
        self._digits = ""
        self._typed_s = -math.inf

    def pressed(self, key: str, now_s: float) -> str | None:
        """The PIN, if this key ends one."""
        digits = self._digits if now_s - self._typed_s <= KEY_GAP_S else ""
        self._digits = "" if key in (ENTER, CLEAR) else (digits + key)[: MAX_PIN_DIGITS + 1]
        self._typed_s = now_s
        return digits if key == ENTER and digits else None


class Guesses:
    """A wrong PIN is nobody's, so they are counted for the whole door.

    Time forgives them one by one, and a right PIN forgives the slip before it. It forgives no more,
    and not again soon, or a guesser could start afresh with a colleague's PIN or their own.
    """

    def __init__(self, now_s: float, wrong: int, *, delayed: bool) -> None:
        """After a restart a delay begins again: no clock can say how long the power was off."""
        self.wrong = min(wrong, len(DELAYS_S) - 1)
        self.resumes_s = now_s + DELAYS_S[self.wrong] * delayed
        self._forgiven_s = now_s
        self._excused_s: dict[int, float] = {}  # by person

    def is_delayed(self, now_s: float) -> bool:
        return now_s < self.resumes_s

    def advance(self, now_s: float) -> None:
        forgiven = int((now_s - self._forgiven_s) // FORGIVEN_S)
        self.wrong = max(self.wrong - forgiven, 0)
        self._forgiven_s = self._forgiven_s + forgiven * FORGIVEN_S if self.wrong else now_s

    def succeeded(self, person_key: int, now_s: float) -> None:
        if self.wrong and now_s - self._excused_s.get(person_key, -math.inf) >= FORGIVEN_S:
            self._excused_s[person_key] = now_s
            self.wrong -= 1

    def failed(self, now_s: float) -> float:
        """The delay that this wrong PIN begins, or zero."""
        self.wrong = min(self.wrong + 1, len(DELAYS_S) - 1)
        self.resumes_s = now_s + DELAYS_S[self.wrong]
        return DELAYS_S[self.wrong]


def safe_pin_digits(issued: int) -> int:
    """For the next PIN, so that a guess of any length is somebody's at most once in a million."""
    return max(USUAL_PIN_DIGITS, 6 + len(str(issued)))
