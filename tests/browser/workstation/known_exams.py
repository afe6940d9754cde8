"""Exams whose every position and value is known, on grids that differ in spacing, tilt and storage order."""

from dataclasses import dataclass, field

import numpy as np

from tests.support import exams

MIDDLE = np.array([12.0, -7.0, 30.0])
X, Y, Z = np.eye(3)
BACKGROUND, DOT = 2000, 30_000
DOT_OFFSET_MM = (-17, 11)
BLOCK_OFFSET_MM = (16, -14)
ENHANCEMENT = (1.0, 1.0, 1.8, 2.0, 1.9, 1.7)


def tilted(degrees):
    """An axial plane's right, down and next slice."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return X, np.array([0, cos, -sin]), np.array([0, sin, cos])


@dataclass
class Source:
    """Flat, but for one bright voxel and one 20 mm block of noise on the slice nearest MIDDLE."""

    number: int
    kind: dict
    axes: tuple
    """Towards the next stored column, row and slice."""
    spacing: tuple
    size: tuple
    slope: float = 1
    intercept: float = 0
    shift_mm: float = 0.4
    voxels: np.ndarray = field(init=False)

    def __post_init__(self):
        self.steps = np.array(self.axes) * np.array(self.spacing)[:, None]
        self.origin = MIDDLE - (np.array(self.size) - 1) / 2 @ self.steps + self.shift_mm * self.axes[2]
        self.voxels = np.full(self.size[::-1], BACKGROUND)
        self.dot, self.block = (self._offset(offset) for offset in (DOT_OFFSET_MM, BLOCK_OFFSET_MM))
        self.voxels[tuple(self.dot[::-1])] = DOT
        column, row, slice_ = self.block
        across, down = (int(10 / step) for step in self.spacing[:2])
        block = self.voxels[slice_, row - down : row + down + 1, column - across : column + across + 1]
        block[:] = np.random.default_rng(self.number).integers(3500, 4500, block.shape)

    def _offset(self, offset_mm):
        return self.index(MIDDLE + offset_mm[0] * self.axes[0] + offset_mm[1] * self.axes[1])

    def position(self, index):
        return self.origin + np.asarray(index) @ self.steps

    def index(self, position):
        return np.rint((position - self.origin) @ np.linalg.inv(self.steps)).astype(int)

    def value(self, index):
        return self.voxels[tuple(index[::-1])] * self.slope + self.intercept

    def images(self, patient, gain=1, **attributes):
        header = {
            "ImageOrientationPatient": [round(float(part), 9) for part in (*self.axes[0], *self.axes[1])],
            "PixelSpacing": [self.spacing[1], self.spacing[0]],
            "RescaleSlope": self.slope,
            "RescaleIntercept": self.intercept,
            "PatientAge": "067Y",
        }
        images = exams.series(
            patient, self.number, voxels=self.voxels * gain, **self.kind | header | attributes
        )
        for index, image in enumerate(images):
            image.ImagePositionPatient = [round(float(part), 6) for part in self.position([0, 0, index])]
        return images


_right, _down, _up = tilted(20)
T2 = Source(1, exams.T2, tilted(20), (0.5, 0.6, 3), (200, 170, 15), shift_mm=0)
# Stored upside down and mirrored.
DWI = Source(2, exams.DWI, (-_right, -_down, _up), (2, 2, 3.6), (50, 60, 9))
ADC = Source(3, exams.ADC, tilted(20), (1.6, 2, 3.6), (64, 52, 13), slope=0.3125, intercept=-0.5)
# Stored transposed, and tilted another way.
DCE = Source(4, exams.DCE, (tilted(8)[1], X, tilted(8)[2]), (1.5, 1.5, 4), (70, 66, 13))
SAGITTAL = Source(5, exams.T2, (Y, -Z, X), (0.7, 0.7, 3.5), (150, 150, 17))
CORONAL = Source(6, exams.T2, (X, -_up, _down), (0.7, 0.7, 3.5), (150, 150, 17))
PANES = [T2, DWI, ADC, DCE, SAGITTAL, CORONAL]


def write(folder):
    """Patient 1 has every sequence, and patient 2 only a small T2 and ADC. Returns the findings table."""
    images = [image for source in (T2, ADC, SAGITTAL, CORONAL) for image in source.images("1")]
    for b_value, gain in ((50, 2), (1400, 1)):
        images += DWI.images("1", gain, DiffusionBValue=b_value)
    for phase, gain in enumerate(ENHANCEMENT):
        images += DCE.images(
            "1", gain, AcquisitionTime=f"10{phase:02}00", TemporalPositionIdentifier=phase + 1
        )
    images += [*exams.series("2", 1, **exams.T2), *exams.series("2", 2, **exams.ADC)]
    exams.write(images, folder)
    table = folder.with_name("findings.csv")
    table.write_text(
        f"patient,position,zone,truth\n1,{' '.join(map(str, MIDDLE))},PZ,1\n2,{exams.INSIDE},TZ,0\n"
    )
    return table
