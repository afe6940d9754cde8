"""What is true of each simulated patient: the gland, its pose and its lesions. No pixels yet.

The gland frame has its origin at the centre of the prostate. Its axes are LPS, tilted as the axial
slices are, and its unit is the millimetre.
"""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from readerstudy.errors import InputError
from readerstudy.imaging.geometry import FloatArray

MAX_LESIONS_A_PATIENT = 3

# In standard deviations of one sequence's conspicuity. The mean of the three has an AUC of 0.92.
_CLASS_SEPARATION = 1.75
_SHARED_SPREAD, _OWN_SPREAD = 0.8, 0.6

# Where a lesion may lie, in gland radii. Sites are far enough apart that lesions stay distinct.
_SITES = {
    "PZ": [(-0.66, 0.45, -0.1), (0.66, 0.45, -0.1), (0.0, 0.7, -0.35)],
    "TZ": [(-0.38, -0.15, 0.2), (0.38, -0.15, 0.2), (0.0, 0.0, -0.4)],
    "AS": [(0.0, -0.74, 0.05), (-0.3, -0.6, -0.45), (0.36, -0.58, -0.42)],
}
_ZONE_SHARES = {"PZ": 0.45, "TZ": 0.33, "AS": 0.22}


class LesionKind(NamedTuple):
    zone: str
    significant: bool


@dataclass(frozen=True)
class Conspicuity:
    """How much like cancer a lesion looks in each sequence: 0 is equivocal, 2 is plain."""

    t2: float
    dwi: float
    dce: float


@dataclass(frozen=True, eq=False)
class PhantomLesion:
    zone: str
    significant: bool
    conspicuity: Conspicuity
    position_lps_mm: FloatArray
    radii_mm: FloatArray


@dataclass(frozen=True, eq=False)
class PhantomPatient:
    patient_id: str
    seed: int
    centre_lps_mm: FloatArray
    axes: FloatArray
    """(3, 3): the gland frame's axes in LPS, one a row."""
    gland_radii_mm: FloatArray
    lesions: tuple[PhantomLesion, ...]

    def in_gland_frame(self, position_lps_mm: FloatArray) -> FloatArray:
        return (position_lps_mm - self.centre_lps_mm) @ self.axes.T


def draw_conspicuity(significant: bool, rng: np.random.Generator) -> Conspicuity:
    shared = _CLASS_SEPARATION * (significant - 0.5) + rng.normal(0, _SHARED_SPREAD)
    return Conspicuity(*rng.normal(shared, _OWN_SPREAD, 3).tolist())


def plan_patient(number: int, kinds: Sequence[tuple[str, bool]], seed: int = 0) -> PhantomPatient:
    """Patient SIM-`number`, with one lesion for each (zone, significant)."""
    patient_id = f"SIM-{number:04d}"
    if len(kinds) > MAX_LESIONS_A_PATIENT or any(zone not in _SITES for zone, _ in kinds):
        raise InputError(
            f"{patient_id}: a phantom holds up to {MAX_LESIONS_A_PATIENT} lesions, in {', '.join(_SITES)}."
        )
    rng = np.random.default_rng([seed, number])
    centre = rng.normal([-10, 25, 0], [10, 10, 25])
    axes = Rotation.from_euler("x", rng.uniform(5, 28), degrees=True).as_matrix()
    gland_radii = np.array([24.0, 19.0, 21.0]) * rng.uniform(0.92, 1.2) * rng.uniform(0.95, 1.05, 3)
    # The two usual sites of a zone come first, in either order.
    free = {zone: [*rng.permutation(sites[:2]), sites[2]] for zone, sites in _SITES.items()}
    lesions = []
    for zone, significant in kinds:
        conspicuity = draw_conspicuity(significant, rng)
        site = (free[zone].pop(0) + rng.uniform(-1, 1, 3) * [0.07, 0.04, 0.15]) * gland_radii
        radius = np.clip(rng.normal(5.8 + 0.3 * (conspicuity.t2 + conspicuity.dwi), 0.7), 4.2, 9)
        radii = radius * rng.uniform(0.9, 1.1, 3) * [1.15, 0.85, 1.05]
        lesions.append(PhantomLesion(zone, significant, conspicuity, centre + site @ axes, radii))
    return PhantomPatient(patient_id, int(rng.integers(2**62)), centre, axes, gland_radii, tuple(lesions))


def plan_cohort(
    kinds: Sequence[tuple[str, bool]], patients: int, seed: int = 0, first_number: int = 1
) -> list[PhantomPatient]:
    """Deal these lesions at random to this many patients, one to three each."""
    if not patients <= len(kinds) <= MAX_LESIONS_A_PATIENT * patients:
        raise InputError(
            f"{len(kinds)} lesions cannot be dealt to {patients} patients: "
            f"each takes 1 to {MAX_LESIONS_A_PATIENT}."
        )
    rng = np.random.default_rng([seed, first_number, patients])
    further_places = rng.permutation(np.repeat(np.arange(patients), MAX_LESIONS_A_PATIENT - 1))
    owners = rng.permutation([*range(patients), *further_places[: len(kinds) - patients]])
    return [
        plan_patient(
            first_number + patient, [kinds[i] for i in np.flatnonzero(owners == patient).tolist()], seed
        )
        for patient in range(patients)
    ]


def mixed_lesions(count: int) -> list[LesionKind]:
    """Lesions in about the usual shares of the zones, with half of each zone's significant."""
    zones = list(_ZONE_SHARES)
    chosen = np.searchsorted(np.cumsum(list(_ZONE_SHARES.values())), (np.arange(count) + 0.5) / count)
    return [LesionKind(zones[zone], i % 2 == 0) for i, zone in enumerate(chosen)]


def write_findings(patients: Iterable[PhantomPatient], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["patient", "pos", "zone", "truth"])
        for patient in patients:
            for lesion in patient.lesions:
                position = " ".join(f"{value:.3f}" for value in lesion.position_lps_mm)
                table.writerow([patient.patient_id, position, lesion.zone, str(lesion.significant).upper()])
