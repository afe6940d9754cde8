"""The model families, by the names that commands and bundles use."""

from cnn_service.contract import Family, Recipe
from cnn_service.zonal_cnn import ZonalCnn
from readerstudy.errors import InputError

_FAMILIES: dict[str, Family] = {"zonal-cnn": ZonalCnn()}


def family_named(name: str) -> Family:
    if name not in _FAMILIES:
        raise InputError(f"There is no model called {name!r}. Choose from: {', '.join(_FAMILIES)}.")
    return _FAMILIES[name]


def recipe_for(family: str = "zonal-cnn", preset: str = "small") -> Recipe:
    presets = family_named(family).presets
    if preset not in presets:
        raise InputError(f"{family} has no preset called {preset!r}. Choose from: {', '.join(presets)}.")
    return presets[preset]
