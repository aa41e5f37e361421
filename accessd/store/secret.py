"""Hashes under the key that lies beside the database, and never in it."""

import base64
import hmac
from typing import TYPE_CHECKING

from accessd.core.cards import card_number
from accessd.core.people import without_zeros

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

KEY_BYTES = 32


class Secret:
    """A PIN or an ID is short enough to try every one, so a hash without a key hides nothing."""

    def __init__(self, key: bytes, locked_shared_key: str | None = None) -> None:
        self.key = key
        self.locked_shared_key = locked_shared_key
        # All the doors of a site must make the same of a PIN.
        self.shared_key = self.unlock(locked_shared_key) if locked_shared_key else key

    def of_pin(self, pin: str) -> str:
        return self._shared(f"pin {pin}")

    def of_card(self, number: str) -> str:
        return self._shared(f"card {card_number(number)}")

    def of_erased_id(self, person_id: str) -> str:
        return self._shared(f"erased {without_zeros(person_id.casefold())}")

    def seal(self, person_key: int, person_id: str) -> bytes:
        """Ties an ID to the key by which the log names it."""
        return self.digest(f"person {person_key} {person_id}")

    def digest(self, text: str) -> bytes:
        """The text begins with its purpose, so that no hash can serve another."""
        return hmac.digest(self.key, text.encode(), "sha256")

    def lock(self, keys: bytes) -> str:
        """So that a site's keys can lie in the database, and be of no use without this one."""
        return self._fernet().encrypt(keys).decode()

    def unlock(self, locked: str) -> bytes:
        from cryptography.fernet import InvalidToken

        try:
            return self._fernet().decrypt(locked)
        except InvalidToken:
            raise ValueError("it is under another key") from None

    def _fernet(self) -> "Fernet":
        from cryptography.fernet import Fernet  # a door on its own is spared its memory

        return Fernet(base64.urlsafe_b64encode(self.digest("site keys")))

    def _shared(self, text: str) -> str:
        return hmac.digest(self.shared_key, text.encode(), "sha256").hex()
