"""The cells of a findings table. No message quotes one, since a misplaced cell may identify a patient."""

import re
from datetime import date

from dateutil import parser as dates

from readerstudy.errors import InputError
from readerstudy.tables.cells import is_missing, parse_number, parse_yes_no
from readerstudy.tables.reader import plain_header

Position = tuple[float, float, float]

_ZONES = {
    "PZ": ("peripheral", "peripheralzone"),
    "TZ": ("transition", "transitionzone", "transitional", "transitionalzone"),
    "AS": ("afs", "afms", "anteriorstroma", "anteriorfibromuscularstroma"),
    "CZ": ("central", "centralzone"),
    "SV": ("seminalvesicle", "seminalvesicles"),
}
# From the strongest, for a cell that names several.
_BASES = {
    "prostatectomy": r"prostatectomy|\brp\b|\brarp\b|whole.?mount",
    "biopsy": r"biops|bx\b",
    "follow-up": r"follow",
    "presumed": r"presum|assum",
}
_UNKNOWN = {"unknown", "pending", "notdone", "nd"}
_BENIGN = {"benign", "negative", "nocancer", "00"}
_STATED = {
    "significant": True,
    "cspca": True,
    "notsignificant": False,
    "nonsignificant": False,
    "insignificant": False,
}


def is_blank(text: str) -> bool:
    return is_missing(text) or text == "?" or plain_header(text) in _UNKNOWN


def parse_zone(text: str) -> str:
    for zone, names in _ZONES.items():
        if plain_header(text) in (zone.lower(), *names):
            return zone
    raise InputError(f"the zone must be one of {', '.join(_ZONES)}.")


def parse_position(*cells: str) -> Position:
    """One cell with three numbers, or three cells."""
    text = " ".join(cells).strip("()[] ")
    parts = [part.strip(",") for part in re.split(r"[\s;\\]+", text)]
    match [parse_number(part) for part in (parts if len(parts) > 1 else text.split(","))]:
        case [float(left), float(posterior), float(superior)]:
            return left, posterior, superior
    raise InputError("the position must be three numbers, in LPS millimetres, such as 25.7 31.9 -38.5.")


def parse_grade_group(text: str) -> int:
    """ISUP 1 to 5, or 0 for benign."""
    if "+" in text or plain_header(text) in _BENIGN:
        return parse_gleason(text)
    number = parse_number(re.sub(r"(?i)isup|g{2,3}|grade|group", "", text))
    if number is None or number not in range(6):
        raise InputError("the grade group must be 1 to 5, or 0 for benign.")
    return int(number)


def parse_gleason(text: str) -> int:
    """As its grade group (Epstein 2016)."""
    if plain_header(text) in _BENIGN or parse_number(text) == 0:
        return 0
    patterns = re.fullmatch(
        r"(?i)(?:gleason|gs)?\D*(?:\d+\s*\(\s*)?([1-5])\s*\+\s*([1-5])\s*\)?(?:\s*=\s*\d+)?", text
    )
    total = int(patterns[1]) + int(patterns[2]) if patterns else parse_number(text)
    if total == 7 and patterns:
        return 2 if patterns[1] < patterns[2] else 3
    if total == 7:
        raise InputError("a Gleason score of 7 may be 3+4 or 4+3. Write which.")
    if total is None or total not in range(2 if patterns else 6, 11):
        raise InputError("the Gleason score must be two patterns, such as 3+4.")
    return 1 if total <= 6 else 4 if total == 8 else 5


def parse_truth(text: str) -> bool | int:
    """Whether the cancer is significant or, where the cell gives a grade, its grade group."""
    stated = _STATED.get(plain_header(text), parse_yes_no(text))
    if stated is not None:
        return stated
    if "+" in text or plain_header(text) in _BENIGN or re.match(r"(?i)isup|gg|grade", text):
        return parse_grade_group(text)
    raise InputError(
        "the truth must be yes or no, a Gleason score such as 3+4, or a grade group such as GG2."
    )


def parse_category(text: str) -> int:
    number = parse_number(text)
    if number is None or number not in range(1, 6):
        raise InputError("the PI-RADS category must be 1 to 5.")
    return int(number)


def parse_basis(text: str) -> str:
    for basis, pattern in _BASES.items():
        if re.search(pattern, text, re.IGNORECASE):
            return basis
    raise InputError(f"the basis of the truth must be one of {', '.join(_BASES)}.")


def parse_days(text: str) -> set[date]:
    """Each day that the text could mean: 01/02/2020 has two, and the patient's exams decide."""
    orders = [False] if re.match(r"\d{4}", text) else [False, True]
    try:
        days = {dates.parse(text, dayfirst=day_first).date() for day_first in orders}
    except (ValueError, OverflowError):
        days = set()
    if not days or min(days).year < 1850:
        raise InputError("the exam date cannot be read. Write it as 2020-12-31.")
    return days


def parse_measurement(text: str, label: str, largest: float) -> float:
    number = parse_number(text)
    if number is None or not 0 <= number <= largest:
        raise InputError(f"the {label} must be a plain number from 0 to {largest:,g}.")
    return number
