"""Probability maps, the Gaussian-weighted score of a point, and local maxima."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from cnn_service.contract import Lesion, Weights
from cnn_service.learners.frozen import part, probability
from readerstudy.imaging.geometry import FloatArray, Grid, Volume
from readerstudy.imaging.roles import Role
from readerstudy.radiomics.maps import pixel_features, slice_maps
from readerstudy.radiomics.pixelwise import PIXEL_MM, Aligned, Image, normalised
from readerstudy.stats.arrays import BoolArray

SIGMA_MM = 2.0
WEIGHTED_MM = 3 * SIGMA_MM
# Features are computed at 0.5 mm and classified at 1 mm, since neighbours share most of their windows.
_STRIDE = 2
_LATTICE = np.s_[..., ::_STRIDE, ::_STRIDE]
_PEAK_REACH_MM = 5.0
_MOST_PEAKS = 20


class Pixels:
    """The pixels of an exam that can be classified."""

    def __init__(self, exam: Aligned) -> None:
        self.exam, self.gland = exam, exam.gland[_LATTICE]
        steps = exam.grid.affine[:3, :3].T * [[_STRIDE], [_STRIDE], [1]]
        slices, rows, columns = self.gland.shape
        self.grid = Grid.from_steps((columns, rows, slices), exam.grid.affine[:3, 3], steps)

    def positions_lps_mm(self, where: BoolArray) -> FloatArray:
        return self.grid.position_lps_mm(np.argwhere(where)[:, ::-1])

    def around(self, position_lps_mm: ArrayLike) -> BoolArray:
        """Those that a point's score rests on: the gland's or, for a point outside it, any."""
        slices, rows, columns = np.ogrid[tuple(map(slice, self.gland.shape))]
        index, spacing = self.grid.index(position_lps_mm), self.grid.spacing_mm
        squared = sum(((axis - index[i]) * spacing[i]) ** 2 for i, axis in enumerate((columns, rows, slices)))
        near = np.asarray(squared <= WEIGHTED_MM**2)
        return near & self.gland if (near & self.gland).any() else near

    def features(self, standard: FloatArray, where: BoolArray) -> Image:
        fine = np.zeros_like(self.exam.gland)
        fine[_LATTICE] = where
        return pixel_features(normalised(self.exam, standard), fine)

    def probabilities(
        self, folds: Sequence[Weights], learners: Iterable[str], where: BoolArray
    ) -> dict[str, FloatArray]:
        """Each learner's map, as the mean of the folds'. It is 0 beyond `where`."""
        maps = {learner: np.zeros(where.shape) for learner in learners}
        for weights in folds:
            features = self.features(weights["standard"], where)
            for learner, values in maps.items():
                values[where] += probability(part(weights, learner), features) / len(folds)
        return maps

    def score_at(self, probabilities: FloatArray, position_lps_mm: ArrayLike) -> float:
        near = self.around(position_lps_mm)
        return gaussian_weighted(probabilities[near], self.positions_lps_mm(near) - np.array(position_lps_mm))

    def peaks(self, probabilities: FloatArray) -> FloatArray:
        """(peaks, 4): the position and score of the highest local maxima in the gland, highest first."""
        spacing = self.grid.spacing_mm[::-1]
        total, weight = (
            ndimage.gaussian_filter(image * 1.0, SIGMA_MM / spacing, mode="constant")
            for image in (probabilities * self.gland, self.gland)
        )
        smooth = np.divide(total, weight, out=np.zeros_like(total), where=self.gland).round(9)
        window = 2 * np.maximum(_PEAK_REACH_MM // spacing, 1).astype(int) + 1
        is_top = self.gland & (smooth == ndimage.maximum_filter(smooth, window))
        # A plateau is one peak.
        plateaus, _ = ndimage.label(is_top, np.ones((3, 3, 3)))
        members = ndimage.value_indices(plateaus, ignore_value=0).values()
        tops = sorted(
            (tuple(axis[len(axis) // 2] for axis in one) for one in members), key=lambda at: -smooth[at]
        )
        positions = self.grid.position_lps_mm(np.array(tops[:_MOST_PEAKS])[:, ::-1])
        scores = np.array([self.score_at(probabilities, position) for position in positions])
        return np.column_stack([positions, scores])[np.argsort(-scores, kind="stable")]


@dataclass(frozen=True, eq=False)
class Detection:
    probabilities: Volume
    """Cropped to the gland, and 0 outside it."""
    peaks: FloatArray
    """(peaks, 4): the LPS position and the score, highest first."""


def detect(exam: Aligned, folds: Sequence[Weights], learner: str) -> Detection:
    pixels = Pixels(exam)
    (values,) = pixels.probabilities(folds, [learner], pixels.gland).values()
    (box,) = ndimage.find_objects(pixels.gland.astype(np.uint8))
    origin = pixels.grid.position_lps_mm([side.start for side in box[::-1]])
    slices, rows, columns = values[box].shape
    grid = Grid.from_steps((columns, rows, slices), origin, pixels.grid.affine[:3, :3].T)
    return Detection(Volume(values[box].astype(np.float32), grid), pixels.peaks(values))


def gaussian_weighted(probabilities: FloatArray, offsets_mm: FloatArray) -> float:
    weights = np.exp(-np.square(offsets_mm).sum(axis=1) / (2 * SIGMA_MM**2))
    return float(np.average(probabilities, weights=weights))


def slice_pixels(lesion: Lesion, reach_mm: float) -> tuple[NDArray[np.float32], FloatArray]:
    """The features of a single slice's pixels near its finding, and their offsets from it."""
    side = next(iter(lesion.patches.values())).shape[-1]
    middling = np.full((1, side, side), 0.5, np.float32)
    images = (lesion.patches.get(role, middling)[0] for role in (Role.T2_AXIAL, Role.ADC, Role.DWI))
    offsets = np.moveaxis((np.indices((side, side))[_LATTICE] - (side - 1) / 2) * PIXEL_MM, 0, -1)
    near = np.linalg.norm(offsets, axis=-1) <= reach_mm
    return slice_maps(*images)[_LATTICE][:, near].T, offsets[near]
