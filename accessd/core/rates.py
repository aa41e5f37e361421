"""A stranger rate, as people write it."""

import re

_SHARE = re.compile(r"(\d+)\s*(?:in|/|:)\s*([1-9]\d*|[1-9]\d{0,2}(?:[,. _']\d{3})+)", re.IGNORECASE)


def parse_rate(text: str) -> float:
    """Reads `1 in 10,000`, `1/10000`, `0.01%`, `0.0001` and `1e-4` alike."""
    text = text.strip()
    if share := _SHARE.fullmatch(text):
        return float(share[1]) / float(re.sub(r"\D", "", share[2]))
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise ValueError("write it as `1 in 10,000`, `0.01%` or `0.0001`") from None


def rate_in_words(rate: float) -> str:
    return f"1 in {1 / rate:,.0f}"
