"""The model families, by the names that commands and bundles use."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from cnn_service.contract import Family, Recipe
from cnn_service.pixelwise import Pixelwise
from cnn_service.resnet import ResNet
from cnn_service.simulated_biopsy import SimulatedBiopsy
from cnn_service.system import System
from cnn_service.zonal_cnn import ZonalCnn
from cnn_service.zone_classifiers import ZoneClassifiers
from readerstudy.errors import InputError
from readerstudy.imaging.roles import Role

DEFAULT_FAMILY = "zonal-cnn"
ZONE_CLASSIFIERS, SIMULATED_BIOPSY, PIXELWISE = "zone-classifiers", "simulated-biopsy", "pixelwise"
FAMILIES: dict[str, Family] = {
    DEFAULT_FAMILY: ZonalCnn(DEFAULT_FAMILY, routed=True),
    "unrouted-cnn": ZonalCnn("unrouted-cnn", routed=False),
    "resnet-50": ResNet("resnet-50"),
    ZONE_CLASSIFIERS: ZoneClassifiers(ZONE_CLASSIFIERS),
    SIMULATED_BIOPSY: SimulatedBiopsy(SIMULATED_BIOPSY),
    PIXELWISE: Pixelwise(PIXELWISE),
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


def system_of(recipe: Recipe) -> System | None:
    """Its family, if that is one of the radiomics systems."""
    family = family_named(recipe.family)
    return family if isinstance(family, System) else None


def recipe_for(family: str = DEFAULT_FAMILY, preset: str = "", sequences: str = "all") -> Recipe:
    """For volumes. Without a preset, the family's default."""
    presets = family_named(family).presets
    if preset and preset not in presets:
        raise InputError(f"{family} has no preset called {preset!r}. Choose from: {', '.join(presets)}.")
    recipe, roles = presets[preset or next(iter(presets))], SEQUENCE_SETS[sequences].roles
    system = system_of(recipe)
    return system.restricted(recipe, roles) if system else recipe.only(roles)


def recipe_for_slices(family: str = DEFAULT_FAMILY, preset: str = "", sequences: str = "all") -> Recipe:
    """For single axial slices that were histogram-equalised elsewhere."""
    wanted = family_named(family).slice_preset
    if not wanted:
        raise InputError(
            f"The data are single slices, and {family} needs whole T2 volumes with the report's PI-RADS. "
            "Give it a cohort."
        )
    if preset not in ("", wanted):
        raise InputError(f"The data are single slices, which {family} takes with the preset {wanted}.")
    recipe = recipe_for(family, wanted, sequences).only({Role.T2_AXIAL, Role.ADC, Role.DWI, Role.KTRANS})
    return replace(recipe, preprocessing=replace(recipe.preprocessing, equalised=True))
