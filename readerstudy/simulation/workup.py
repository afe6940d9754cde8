"""What a phantom patient's care would add to the images: outlines, a report, the PSA and biopsies."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from readerstudy import pirads
from readerstudy.imaging.geometry import FloatArray, Volume
from readerstudy.imaging.image_files import write_volume
from readerstudy.imaging.roles import MaskKind
from readerstudy.simulation import anatomy
from readerstudy.simulation.cohort import PhantomPatient
from readerstudy.simulation.painting import Canvas
from readerstudy.simulation.readers import EXPERIENCED, read_lesion
from readerstudy.simulation.scanner import Protocol, axial_t2_grid
from readerstudy.tables.writer import Cell, csv_bytes

_CORE_MM = 15.0
_AIMED_AT_A_LESION, _SYSTEMATIC = 2, 4
_AIMING_ERROR_MM, _TRACING_ERROR_MM = 1.5, 0.3
# A core shows cancer when this much of it lies in one.
_LEAST_SHARE = 0.2


def write_masks(patient: PhantomPatient, folder: Path, protocol: Protocol) -> None:
    """The gland, every lesion whether significant or not, and urine where the slices reach the bladder."""
    grid = axial_t2_grid(patient, protocol)
    canvas = Canvas(patient, grid)
    shapes = {
        MaskKind.GLAND: [anatomy.whole_gland(patient)],
        MaskKind.LESION: anatomy.lesions(patient),
        MaskKind.URINE: [anatomy.urine_reference(patient)],
    }
    for kind, own in shapes.items():
        voxels = np.zeros(grid.size[::-1], np.uint8)
        for number, shape in enumerate(own, 1):
            voxels[canvas.inside(shape)] = number
        if voxels.any():
            write_volume(Volume(voxels, grid), folder / f"{patient.patient_id}_{kind}.mha")


def write_reports(patients: Sequence[PhantomPatient], path: Path) -> None:
    """A findings table with the clinical report's PI-RADS and the PSA."""
    rows: list[Sequence[Cell]] = [("patient", "position", "zone", "truth", "PI-RADS", "PSA")]
    for patient in patients:
        rng = np.random.default_rng([patient.seed, 3])
        psa = round(rng.lognormal(1.7 + 0.3 * any(one.significant for one in patient.lesions), 0.45), 1)
        for lesion in patient.lesions:
            seen = read_lesion(lesion.conspicuity, EXPERIENCED, rng)
            category = pirads.category("PZ" if lesion.zone == "PZ" else "TZ", seen.t2, seen.dwi, seen.dce)
            position = _text(lesion.position_lps_mm)
            rows.append((patient.patient_id, position, lesion.zone, lesion.significant, category, psa))
    path.write_bytes(csv_bytes(rows))


def write_tracks(patients: Sequence[PhantomPatient], path: Path) -> None:
    """Aimed and systematic cores with their own truth. Every second one is traced twice."""
    rows: list[Sequence[Cell]] = [("patient", "track", "start", "end", "truth")]
    for patient in patients:
        rng = np.random.default_rng([patient.seed, 4])
        for number, ends in enumerate(_cores(patient, rng), 1):
            is_cancer = _shows_cancer(patient, ends)
            for traced in [ends, ends + rng.normal(0, _TRACING_ERROR_MM, (2, 3))][: 1 + number % 2]:
                rows.append((patient.patient_id, number, *map(_text, traced), is_cancer))
    path.write_bytes(csv_bytes(rows))


def _cores(patient: PhantomPatient, rng: np.random.Generator) -> Iterator[FloatArray]:
    """Through the perineum, so roughly across the axial slices."""
    aims = np.repeat([one.position_lps_mm for one in patient.lesions], _AIMED_AT_A_LESION, axis=0)
    spread = rng.uniform(-1, 1, (_SYSTEMATIC, 3)) * [0.55, 0.55, 0.3] * patient.gland_radii_mm
    for aim in [*aims, *(patient.centre_lps_mm + spread @ patient.axes)]:
        direction = patient.axes[2] + rng.normal(0, 0.15, 3)
        half = direction / np.linalg.norm(direction) * _CORE_MM / 2
        yield aim + rng.normal(0, _AIMING_ERROR_MM, 3) + np.array([-half, half])


def _shows_cancer(patient: PhantomPatient, ends_lps_mm: FloatArray) -> bool:
    along = patient.in_gland_frame(np.linspace(ends_lps_mm[0], ends_lps_mm[1], 50))
    for lesion, shape in zip(patient.lesions, anatomy.lesions(patient), strict=True):
        radius = np.linalg.norm((along - shape.centre_mm) @ shape.axes.T / shape.radii_mm, axis=1)
        if lesion.significant and np.mean(radius < 1) >= _LEAST_SHARE:
            return True
    return False


def _text(position_lps_mm: FloatArray) -> str:
    return " ".join(f"{value:.3f}" for value in position_lps_mm)
