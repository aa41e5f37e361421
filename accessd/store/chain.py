"""The log's hash chain. It is part of the stored format, and docs/audit.md describes it."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from accessd.store.secret import Secret

COLUMNS = "seq, id, time, door, type, person, reason, detail"


class End(NamedTuple):
    """An entry's number, and what the next is chained to.

    The hook cannot be had from the entry's link without the key. So whoever cuts entries off the
    log cannot move its head back to match.
    """

    seq: int
    hook: bytes

    @classmethod
    def after(cls, secret: Secret, seq: int, link: bytes) -> "End":
        return cls(seq, secret.digest(f"hook {seq} {link.hex()}"))

    def link(self, secret: Secret, row: Sequence[object]) -> bytes:
        """Of the next entry, given its COLUMNS."""
        return secret.digest(f"link {self.hook.hex()} {json.dumps(row, default=repr)}")


def start_mark(secret: Secret, seq: int, link: bytes) -> bytes:
    """Vouches that retention ended at that entry. A hook cannot pose as it, nor it as one."""
    return secret.digest(f"start {seq} {link.hex()}") + link


def start_of(secret: Secret, seq: int, mark: bytes) -> End:
    """A forged mark gives a start that nothing follows from."""
    link = mark[32:]
    return End.after(secret, seq, link if mark == start_mark(secret, seq, link) else b"forged")
