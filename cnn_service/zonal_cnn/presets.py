"""The sizes in which the zonal CNN comes."""

from dataclasses import asdict, replace

from pydantic import Field
from pydantic.dataclasses import dataclass

from cnn_service.contract import Recipe
from readerstudy.imaging.patches import Preprocessing
from readerstudy.imaging.roles import Role

CUBE_MM = 30.0
# Patches are cut this much wider than the cube, so that a rotated cube has real corners.
MARGIN = 1.5
T2_PLANES = (Role.T2_AXIAL, Role.T2_SAGITTAL, Role.T2_CORONAL)
SINGLE_SLICE = "single-slice"
_MOST_PASSES = 40
NOTES = {
    "small": "small: minutes on a CPU",
    SINGLE_SLICE: "one slice: minutes on a CPU",
    "full": "full size: for a GPU",
}


@dataclass(frozen=True)
class Settings:
    """The upper limits are for bundles, which come from outside."""

    filters: int = Field(ge=1, le=64)
    """In a branch's first block. Each later block doubles them."""
    expert_units: int = Field(ge=1, le=1024)
    steps: int = Field(ge=1)
    """A fold."""
    lesions_for_steps: int = Field(ge=0)
    """Past this many lesions the steps grow in proportion, and for a handful they shrink. 0 fixes them."""
    batch: int = Field(ge=2)
    learning_rate: float = Field(gt=0)
    weight_decay: float = Field(ge=0)
    members: int = Field(ge=1, le=16)
    """The networks of one fold, whose logits are averaged."""
    centred: bool = Field()
    """A branch attends to the finding at its centre, which a few hundred lesions are too few to teach it."""
    mixed_precision: bool = Field()
    """Convolutions run in bfloat16 where the hardware has it."""

    def steps_for(self, lesions: int) -> int:
        if not self.lesions_for_steps:
            return self.steps
        grown = max(self.steps, self.steps * lesions // self.lesions_for_steps)
        return min(grown, _MOST_PASSES * max(lesions, self.batch) // self.batch)


_FULL = Settings(16, 32, 10_200, 0, 32, 0.05, 5e-4, members=1, centred=False, mixed_precision=True)
_SMALL = Settings(8, 16, 120, 128, 16, 0.05, 0.03, members=1, centred=True, mixed_precision=False)
_SINGLE_SLICE = replace(_SMALL, steps=200, lesions_for_steps=256, batch=32, members=4)


def recipes(family: str) -> dict[str, Recipe]:
    def recipe(
        preset: str, settings: Settings, slices: int, t2: int, diffusion: int, perfusion: int
    ) -> Recipe:
        """t2, diffusion and perfusion are pixels across the patch."""
        across = {
            **dict.fromkeys(T2_PLANES if slices > 1 else T2_PLANES[:1], t2),
            **dict.fromkeys([Role.ADC, Role.DWI], diffusion),
            **dict.fromkeys([Role.KTRANS, Role.DCE], perfusion),
        }
        shapes = {role: (slices, pixels, pixels) for role, pixels in across.items()}
        depth_mm = CUBE_MM if slices > 1 else 3.0
        return Recipe(
            family, preset, Preprocessing(CUBE_MM * MARGIN, depth_mm, shapes, (1.0, 99.0)), asdict(settings)
        )

    # Cubes of 13 and 17 pixels keep the finding in the middle through every pooling.
    return {
        "small": recipe("small", _SMALL, slices=5, t2=25, diffusion=19, perfusion=19),
        SINGLE_SLICE: recipe(SINGLE_SLICE, _SINGLE_SLICE, slices=1, t2=25, diffusion=25, perfusion=25),
        "full": recipe("full", _FULL, slices=11, t2=90, diffusion=24, perfusion=30),
    }
