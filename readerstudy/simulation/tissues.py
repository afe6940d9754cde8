"""How each tissue of the phantom appears. The values are plausible at 3 T, not measured."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from readerstudy.simulation.cohort import Conspicuity


class Texture(Enum):
    MOTTLE = auto()
    GRAIN = auto()
    SEPTA = auto()
    FIBRES = auto()


@dataclass(frozen=True)
class Tissue:
    t2: float
    t1: float
    b0: float
    """The signal without diffusion weighting, with fat suppressed."""
    adc: float
    """In 1e-6 mm2/s."""
    ktrans: float
    """Per minute."""
    texture: Texture = Texture.MOTTLE
    roughness: float = 0.0
    """The texture's effect on T2, as a share of the signal."""


FAT = Tissue(520, 420, 15, 400, 0.01, Texture.SEPTA, -0.42)
MUSCLE = Tissue(66, 170, 98, 1250, 0.035, Texture.FIBRES, 2.4)
CORTEX = Tissue(25, 40, 5, 300, 0.0)
MARROW = Tissue(380, 340, 18, 350, 0.04, Texture.MOTTLE, 0.13)
CARTILAGE = Tissue(190, 170, 110, 1600, 0.02, Texture.GRAIN, 0.2)
LARGE_VESSEL = Tissue(40, 190, 40, 1500, 0.9, Texture.GRAIN, 0.3)
SMALL_VESSEL = Tissue(150, 190, 70, 1500, 0.3)
VEIN = Tissue(290, 190, 110, 1700, 0.16, Texture.MOTTLE, 0.35)
URINE = Tissue(700, 90, 560, 2900, 0.0, Texture.MOTTLE, 0.01)
SMOOTH_MUSCLE = Tissue(115, 170, 130, 1400, 0.09, Texture.GRAIN, 0.18)
MUCOSA = Tissue(250, 180, 190, 1350, 0.2, Texture.GRAIN, 0.22)
STOOL = Tissue(70, 90, 35, 900, 0.0, Texture.GRAIN, 0.5)
SPONGY_TISSUE = Tissue(400, 170, 230, 1600, 0.12, Texture.GRAIN, 0.1)
SEMINAL_FLUID = Tissue(600, 150, 380, 2000, 0.06)
CAPSULE = Tissue(130, 170, 190, 1400, 0.1, Texture.MOTTLE, 0.25)
PERIPHERAL_ZONE = Tissue(500, 180, 360, 1780, 0.09, Texture.MOTTLE, 0.15)
CENTRAL_ZONE = Tissue(220, 180, 240, 1300, 0.11, Texture.GRAIN, 0.15)
TRANSITION_ZONE = Tissue(265, 180, 245, 1420, 0.17, Texture.GRAIN, 0.2)
ANTERIOR_STROMA = Tissue(105, 170, 135, 1250, 0.06, Texture.GRAIN, 0.15)


def nodule(glandular: float) -> Tissue:
    """A hyperplastic nodule, from stromal (0) to glandular (1)."""
    t2, b0, adc, ktrans = np.array([215, 230, 1280, 0.24]) + glandular * np.array([230, 90, 420, -0.1])
    return Tissue(t2, 180, b0, adc, ktrans, Texture.GRAIN, 0.2)


def lesion_tissue(conspicuity: Conspicuity) -> Tissue:
    return Tissue(
        t2=175 * np.exp(-0.22 * conspicuity.t2),
        t1=180,
        b0=240,
        adc=1020 * np.exp(-0.18 * conspicuity.dwi),
        ktrans=0.3 * np.exp(0.36 * conspicuity.dce),
        texture=Texture.GRAIN,
        roughness=0.09,
    )
