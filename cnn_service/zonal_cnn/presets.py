"""The sizes in which the zonal CNN comes."""

from dataclasses import asdict, dataclass

from cnn_service.contract import Recipe
from readerstudy.imaging.patches import Preprocessing
from readerstudy.imaging.roles import Role

CUBE_MM = 30.0
# Patches are cut this much wider than the cube, so that a rotated cube has real corners.
MARGIN = 1.5
T2_PLANES = (Role.T2_AXIAL, Role.T2_SAGITTAL, Role.T2_CORONAL)


@dataclass(frozen=True)
class Settings:
    filters: int
    """In a branch's first block. Each later block doubles them."""
    expert_units: int
    steps: int
    batch: int
    learning_rate: float
    weight_decay: float


def _recipe(preset: str, settings: Settings, slices: int, t2: int, diffusion: int, ktrans: int) -> Recipe:
    """t2, diffusion and ktrans are pixels across the cube."""
    across = dict.fromkeys(T2_PLANES, t2) | {Role.ADC: diffusion, Role.DWI: diffusion, Role.KTRANS: ktrans}
    shapes = {
        role: (slices, round(pixels * MARGIN), round(pixels * MARGIN)) for role, pixels in across.items()
    }
    preprocessing = Preprocessing(CUBE_MM * MARGIN, CUBE_MM, shapes, percentiles=(1.0, 99.0))
    return Recipe("zonal-cnn", preset, preprocessing, asdict(settings))


_SMALL = Settings(filters=8, expert_units=16, steps=150, batch=16, learning_rate=0.05, weight_decay=5e-4)
_FULL = Settings(filters=16, expert_units=32, steps=10_200, batch=32, learning_rate=0.05, weight_decay=5e-4)

PRESETS = {
    "small": _recipe("small", _SMALL, slices=5, t2=16, diffusion=12, ktrans=12),
    "full": _recipe("full", _FULL, slices=11, t2=60, diffusion=16, ktrans=20),
}
