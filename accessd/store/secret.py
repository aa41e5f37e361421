"""Hashes under the key that lies beside the database, and never in it."""

import hmac

from accessd.core.cards import card_number
from accessd.core.people import without_zeros

KEY_BYTES = 32


class Secret:
    """A PIN or an ID is short enough to try every one, so a hash without a key hides nothing."""

    def __init__(self, key: bytes) -> None:
        self.key = key

    def of_pin(self, pin: str) -> str:
        return self.digest(f"pin {pin}").hex()

    def of_card(self, number: str) -> str:
        return self.digest(f"card {card_number(number)}").hex()

    def of_erased_id(self, person_id: str) -> str:
        return self.digest(f"erased {without_zeros(person_id.casefold())}").hex()

    def seal(self, person_key: int, person_id: str) -> bytes:
        """Ties an ID to the key by which the log names it."""
        return self.digest(f"person {person_key} {person_id}")

    def digest(self, text: str) -> bytes:
        """The text begins with its purpose, so that no hash can serve another."""
        return hmac.digest(self.key, text.encode(), "sha256")
