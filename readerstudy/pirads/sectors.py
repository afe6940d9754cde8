"""The 41 sectors that say where a lesion lies."""

from itertools import product

_SIDES = ("right", "left")
_REGIONS = {
    "PZa": "anterior peripheral zone",
    "PZpl": "posterolateral peripheral zone",
    "PZpm": "posteromedial peripheral zone",
    "TZa": "anterior transition zone",
    "TZp": "posterior transition zone",
    "AS": "anterior stroma",
}

SECTORS: dict[str, str] = {
    **{
        f"{side}-{level}-{region}": f"{side.title()} {level} {name}"
        for level, side, (region, name) in product(("base", "mid", "apex"), _SIDES, _REGIONS.items())
    },
    **{f"{side}-base-CZ": f"{side.title()} central zone" for side in _SIDES},
    **{f"{side}-SV": f"{side.title()} seminal vesicle" for side in _SIDES},
    "US": "Urethral sphincter",
}
"""Each sector's key, which answers store, and its name."""
