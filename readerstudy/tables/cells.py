"""Values from the text of one cell. None means that it holds no such value: the caller words the message."""

import math
import re
import unicodedata

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_YES_NO = {
    **dict.fromkeys(("yes", "y", "true", "t", "positive", "pos"), True),
    **dict.fromkeys(("no", "n", "false", "f", "negative", "neg"), False),
}
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "-", "."}


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").strip().casefold()


def parse_number(text: str) -> float | None:
    """A finite number with a decimal point or a decimal comma. Digits are never grouped."""
    text = _plain(text)
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text.replace(",", "."))
    return number if math.isfinite(number) else None


def parse_yes_no(text: str) -> bool | None:
    """1 or 0, yes or no, TRUE or FALSE, positive or negative, in any letter case."""
    number = parse_number(text)
    return bool(number) if number in (0, 1) else _YES_NO.get(_plain(text))


def is_missing(text: str) -> bool:
    """Empty, or one of the usual ways to write that there is no value."""
    return _plain(text) in _MISSING
