"""Names with numbers in them."""

import re


def number_order(name: str) -> list[str | int]:
    """A key by which frame2 comes before frame10."""
    parts = re.split(r"(\d+)", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
