"""The series that a scanner would make of a phantom."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from readerstudy.imaging.geometry import FloatArray, Grid, Volume
from readerstudy.imaging.roles import Role
from readerstudy.simulation.anatomy import pelvis
from readerstudy.simulation.cohort import PhantomPatient
from readerstudy.simulation.painting import Canvas, Image
from readerstudy.simulation.tissues import FAT

_PHASE_S = 12.0
_ARRIVAL_S = 15.0
_ADC_SIGNAL_FLOOR = 34


class Matrix(NamedTuple):
    columns: int
    rows: int
    slices: int
    pixel_mm: float
    slice_mm: float


@dataclass(frozen=True)
class Protocol:
    t2: Matrix
    diffusion: Matrix
    perfusion: Matrix
    other_t2_planes: Matrix | None = None
    """Sagittal and coronal."""
    b_values: tuple[int, ...] = (1400,)
    """All in one series."""
    dce_phases: int = 0
    """Raw DCE in place of the Ktrans map."""
    noise: float = 1.0
    """Times the usual."""
    t2_power: float = 1.0
    """A longer echo time raises it, which darkens the darker tissues; a shorter one flattens the image."""
    adc_b_value: int = 800
    """The higher of the two that the ADC is fitted from. A low one gives a noisy map."""


FOR_READING = Protocol(
    t2=Matrix(288, 288, 19, 0.6, 3.0),
    diffusion=Matrix(84, 112, 19, 2.0, 3.0),
    perfusion=Matrix(112, 112, 16, 1.5, 3.5),
    other_t2_planes=Matrix(224, 224, 15, 0.7, 3.6),
)
# The same fields of view, so that intensity percentiles agree, in fewer and smaller files.
FOR_TRAINING = Protocol(
    t2=Matrix(160, 160, 13, 1.08, 3.6),
    diffusion=Matrix(84, 112, 13, 2.0, 3.6),
    perfusion=Matrix(84, 84, 13, 2.0, 3.8),
)
# It reaches the bladder, and has raw DCE.
FOR_RADIOMICS = Protocol(
    t2=Matrix(144, 144, 21, 0.9, 3.6),
    diffusion=Matrix(64, 64, 15, 2.0, 3.6),
    perfusion=Matrix(48, 48, 13, 2.0, 3.8),
    dce_phases=7,
)
TINY = Protocol(
    t2=Matrix(64, 64, 9, 1.5, 4.5),
    diffusion=Matrix(32, 40, 9, 2.8, 4.5),
    perfusion=Matrix(40, 40, 8, 2.4, 5.0),
)


@dataclass(frozen=True)
class Series:
    role: Role
    volumes: list[Volume]
    """One for each b-value in DWI; otherwise one."""
    b_values: tuple[int, ...] = ()
    delay_s: float = 0.0
    """Since the first DCE phase."""


def scan(patient: PhantomPatient, protocol: Protocol) -> list[Series]:
    rng = np.random.default_rng([patient.seed, 2])
    shapes = pelvis(patient)
    left, posterior, superior = patient.axes
    centre = _centre(patient, rng)
    gain = rng.uniform(0.85, 1.15)

    planes = {Role.T2_AXIAL: _grid(protocol.t2, centre, left, posterior)}
    if matrix := protocol.other_t2_planes:
        planes[Role.T2_SAGITTAL] = _grid(matrix, centre, np.array([0.0, 1, 0]), np.array([0.0, 0, -1]))
        planes[Role.T2_CORONAL] = _grid(matrix, centre, left, -superior)
    series = []
    for role, grid in planes.items():
        canvas = Canvas(patient, grid)
        (t2,) = canvas.paint(shapes, "t2")
        t2 = (FAT.t2 * (np.maximum(t2, 0) / FAT.t2) ** protocol.t2_power).astype(np.float32)
        signal = _noisy(t2 * canvas.coil_sensitivity, 15 * protocol.noise, rng)
        series.append(Series(role, [_stored(gain * signal, grid)]))

    grid = _grid(protocol.diffusion, centre + rng.normal(0, 0.7, 3), left, posterior)
    b0, adc = Canvas(patient, grid).paint(shapes, "b0", "adc")

    def weighted(b_value: int, noise: float) -> Image:
        return _noisy(_blurred(b0 * np.exp(-1e-6 * b_value * adc), 0.45), noise * protocol.noise, rng)

    low, high = weighted(0, 6), weighted(protocol.adc_b_value, 4.5)
    decay = np.log(np.maximum(low, 1) / np.maximum(high, 1))
    measured_adc = np.where(low > _ADC_SIGNAL_FLOOR, 1e6 / protocol.adc_b_value * decay, 0)
    trace = [_stored(gain * weighted(b_value, 2.6), grid) for b_value in protocol.b_values]
    series += [Series(Role.DWI, trace, protocol.b_values), Series(Role.ADC, [_stored(measured_adc, grid)])]

    grid = _grid(protocol.perfusion, centre + rng.normal(0, 0.7, 3), left, posterior)
    t1, ktrans = Canvas(patient, grid).paint(shapes, "t1", "ktrans")
    if not protocol.dce_phases:
        fitted = _blurred(ktrans * rng.lognormal(0, 0.22, ktrans.shape).astype(np.float32), 0.6)
        return [*series, Series(Role.KTRANS, [Volume(fitted, grid)])]
    for delay_s in _PHASE_S * np.arange(protocol.dce_phases):
        signal = _noisy(t1 + 520 * _concentration(ktrans, delay_s - _ARRIVAL_S), 9, rng)
        series.append(Series(Role.DCE, [_stored(gain * signal, grid)], delay_s=float(delay_s)))
    return series


def axial_t2_grid(patient: PhantomPatient, protocol: Protocol) -> Grid:
    """The one that `scan` uses."""
    return _grid(protocol.t2, _centre(patient, np.random.default_rng([patient.seed, 2])), *patient.axes[:2])


def _centre(patient: PhantomPatient, rng: np.random.Generator) -> FloatArray:
    """A radiographer centres the slices near the gland, not on it."""
    return patient.centre_lps_mm + rng.normal(0, [2, 3, 1]) @ patient.axes


def _grid(matrix: Matrix, centre_lps_mm: FloatArray, across: FloatArray, down: FloatArray) -> Grid:
    size = (matrix.columns, matrix.rows, matrix.slices)
    steps = np.array(
        [across * matrix.pixel_mm, down * matrix.pixel_mm, np.cross(across, down) * matrix.slice_mm]
    )
    return Grid.from_steps(size, centre_lps_mm - (np.array(size) - 1) / 2 @ steps, steps)


def _concentration(ktrans: Image, since_arrival_s: float) -> Image:
    """Leaky tissue enhances early and washes out; the rest rises slowly."""
    minutes = np.float32(max(since_arrival_s, 0) / 60)
    return (1 - np.exp(-6 * ktrans * minutes)) * np.exp(-0.25 * ktrans * minutes)


def _blurred(image: Image, pixels: float) -> Image:
    return gaussian_filter(image, (0, pixels, pixels))


def _noisy(image: Image, spread: float, rng: np.random.Generator) -> Image:
    """Magnitude noise: near Gaussian in tissue, and never negative in air."""
    return np.abs(image + spread * rng.standard_normal(image.shape, dtype=np.float32))


def _stored(image: Image, grid: Grid) -> Volume:
    return Volume(np.clip(image + 0.5, 0, 4095).astype(np.uint16), grid)
