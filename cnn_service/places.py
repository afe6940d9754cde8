"""Where a lesion lies in its exam, for the models that read whole volumes and not patches."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

import numpy as np

from readerstudy.imaging.geometry import FloatArray, Volume

if TYPE_CHECKING:
    from readerstudy.radiomics.pixelwise import Aligned

Points = Sequence[Sequence[float]]


class Scan(Protocol):
    """One exam's images, read each time that a model asks, so that memory holds one exam."""

    @property
    def key(self) -> str:
        """A digest of all that decides them."""

    def t2_and_bias(self) -> tuple[Volume, Volume]: ...

    def aligned(self) -> "Aligned": ...


def _nowhere() -> FloatArray:
    return np.empty((0, 3))


@dataclass(frozen=True, eq=False)
class Place:
    scan: Scan
    points_lps_mm: Points = ()
    """A track's two ends, one point, or none for the whole exam."""
    repeats: Sequence[Points] = ()
    """The same track, traced again."""
    outline_lps_mm: FloatArray = field(default_factory=_nowhere)
    """The voxels of the lesion, if it was outlined. They are for learning and judging, never for scoring."""
    unverified_lps_mm: FloatArray = field(default_factory=_nowhere)
    """Other suspicious places in the exam, which may be neither taught nor counted as normal."""

    def digest(self) -> bytes:
        arrays = (self.points_lps_mm, self.repeats, self.outline_lps_mm, self.unverified_lps_mm)
        return b"|".join([self.scan.key.encode(), *(np.array(one, dtype=float).tobytes() for one in arrays)])


def by_scan(places: Iterable[Place]) -> dict[Scan, list[int]]:
    """The indices of each exam's places."""
    indices = defaultdict(list)
    for index, place in enumerate(places):
        indices[place.scan].append(index)
    return indices
