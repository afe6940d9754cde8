"""The model families, by the names that commands and bundles use."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from cnn_service.contract import Family, Recipe
from cnn_service.resnet import ResNet
from cnn_service.zonal_cnn import ZonalCnn
from readerstudy.errors import InputError
from readerstudy.imaging.roles import Role

DEFAULT_FAMILY = "zonal-cnn"
FAMILIES: dict[str, Family] = {
    DEFAULT_FAMILY: ZonalCnn(DEFAULT_FAMILY, routed=True),
    "unrouted-cnn": ZonalCnn("unrouted-cnn", routed=False),
    "resnet-50": ResNet("resnet-50"),
}


@dataclass(frozen=True)
class SequenceSet:
    label: str
    roles: Collection[Role]


SEQUENCE_SETS = {
    "all": SequenceSet("All that the model takes", set(Role)),
    "biparametric": SequenceSet("Without contrast", set(Role) - {Role.KTRANS, Role.DCE}),
    "t2+adc": SequenceSet("Axial T2 and ADC", {Role.T2_AXIAL, Role.ADC}),
    "t2": SequenceSet("Axial T2", {Role.T2_AXIAL}),
    "adc": SequenceSet("ADC", {Role.ADC}),
}


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise InputError(f"There is no model called {name!r}. Choose from: {', '.join(FAMILIES)}.")
    return FAMILIES[name]


def recipe_for(family: str = DEFAULT_FAMILY, preset: str = "", sequences: str = "all") -> Recipe:
    """For volumes. Without a preset, the family's default."""
    presets = family_named(family).presets
    if preset and preset not in presets:
        raise InputError(f"{family} has no preset called {preset!r}. Choose from: {', '.join(presets)}.")
    return presets[preset or next(iter(presets))].only(SEQUENCE_SETS[sequences].roles)


def recipe_for_slices(family: str = DEFAULT_FAMILY, preset: str = "", sequences: str = "all") -> Recipe:
    """For single axial slices that were histogram-equalised elsewhere."""
    wanted = family_named(family).slice_preset
    if preset not in ("", wanted):
        raise InputError(f"The data are single slices, which {family} takes with the preset {wanted}.")
    recipe = recipe_for(family, wanted, sequences).only({Role.T2_AXIAL, Role.ADC, Role.DWI, Role.KTRANS})
    return replace(recipe, preprocessing=replace(recipe.preprocessing, equalised=True))
