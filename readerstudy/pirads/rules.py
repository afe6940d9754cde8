"""From the scores of a lesion's sequences to its assessment category."""

from readerstudy.errors import InputError

ZONES = ("PZ", "TZ")
SCORES = (1, 2, 3, 4, 5)
MAX_LESIONS = 4
# From this size, or with definite extraprostatic extension, a sequence scores 5 and not 4.
LARGE_LESION_MM = 15


def category(zone: str, t2: int | None, dwi: int | None, dce: bool | None) -> int | None:
    """1 to 5, or None where the standard gives no category. None marks an inadequate or absent sequence."""
    _check(zone, t2, dwi, dce)
    if dwi is None:
        return None if dce is None else _raised_by_enhancement(t2, dce)
    if zone == "PZ":
        return _raised_by_enhancement(dwi, dce)
    if (t2 == 2 and dwi >= 4) or (t2 == 3 and dwi == 5):
        return t2 + 1
    return t2


def _raised_by_enhancement(score: int | None, dce: bool | None) -> int | None:
    return 4 if score == 3 and dce else score


def _check(zone: str, t2: int | None, dwi: int | None, dce: bool | None) -> None:
    if zone not in ZONES:
        raise InputError(
            f"The zone {zone!r} has no rules. Give the zone that the lesion arises from: PZ or TZ."
        )
    for sequence, score in (("T2", t2), ("DWI", dwi)):
        if score is not None and score not in SCORES:
            raise InputError(f"The {sequence} score {score!r} is not 1 to 5, or None for inadequate.")
    if dce not in (True, False, None):
        raise InputError(f"The DCE score {dce!r} is not True, False, or None for inadequate.")
