"""A pelvis as ellipsoids in the gland frame, each painted over those before it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from readerstudy.imaging.geometry import FloatArray
from readerstudy.simulation import tissues
from readerstudy.simulation.cohort import PhantomPatient
from readerstudy.simulation.tissues import Tissue

_SIDES = (-1, 1)


@dataclass(frozen=True, eq=False)
class Shape:
    tissue: Tissue
    centre_mm: FloatArray
    radii_mm: FloatArray
    axes: FloatArray
    """(3, 3): the ellipsoid's axes, one a row."""
    within: "Shape | None" = None
    feather_mm: float = 0.0

    def grown(self, margin_mm: float, tissue: Tissue) -> "Shape":
        return replace(self, radii_mm=self.radii_mm + margin_mm, tissue=tissue)


def pelvis(patient: PhantomPatient) -> list[Shape]:
    rng = np.random.default_rng([patient.seed, 0])
    radii = patient.gland_radii_mm
    return [
        _shape(tissues.FAT, (0, 5, 0), (190, rng.uniform(104, 120), 600)),
        *_vessels(radii, rng),
        *_muscles_and_bones(radii, rng),
        *_organs(radii, rng),
        *_prostate(whole_gland(patient), rng),
        *lesions(patient),
    ]


def whole_gland(patient: PhantomPatient) -> Shape:
    return _shape(tissues.PERIPHERAL_ZONE, (0, 0, 0), patient.gland_radii_mm)


def lesions(patient: PhantomPatient) -> list[Shape]:
    gland = whole_gland(patient)
    return [
        replace(
            _shape(
                tissues.lesion_tissue(lesion.conspicuity),
                patient.in_gland_frame(lesion.position_lps_mm),
                lesion.radii_mm,
                turn=-1.6 * patient.in_gland_frame(lesion.position_lps_mm)[0] * (lesion.zone == "PZ"),
            ),
            within=gland.grown(0.7, gland.tissue),
            feather_mm=2.0,
        )
        for lesion in patient.lesions
    ]


def urine_reference(patient: PhantomPatient) -> Shape:
    """A ball well inside the neck of the bladder."""
    return _shape(tissues.URINE, (0, -9, patient.gland_radii_mm[2] + 11), (5, 5, 5))


def _shape(
    tissue: Tissue, centre: ArrayLike, radii: ArrayLike, pitch: float = 0, lean: float = 0, turn: float = 0
) -> Shape:
    """pitch, lean and turn are degrees about the left, posterior and superior axes."""
    axes = Rotation.from_euler("xyz", [pitch, lean, turn], degrees=True).as_matrix().T
    return Shape(tissue, np.asarray(centre, dtype=float), np.asarray(radii, dtype=float), axes)


def _walled(shapes: list[Shape], wall: Tissue, thickness_mm: float) -> list[Shape]:
    """Shapes that merge inside one wall."""
    return [*(shape.grown(thickness_mm, wall) for shape in shapes), *shapes]


def _vessels(gland_radii: FloatArray, rng: np.random.Generator) -> Iterator[Shape]:
    """The venous plexus around the gland, and small vessels in the fat beyond it."""
    for angle in rng.uniform(-2.5, 2.5, 30):
        reach = gland_radii[:2] + rng.uniform(2.5, 6)
        centre = (reach[0] * np.sin(angle), -reach[1] * np.cos(angle), rng.uniform(-8, 10))
        radii = (rng.uniform(0.8, 2), rng.uniform(0.8, 1.6), 16)
        yield _shape(tissues.VEIN, centre, radii, *rng.normal(0, 20, 3))
    for place in rng.uniform([-60, -75, -40], [60, 65, 50], (22, 3)):
        yield _shape(tissues.SMALL_VESSEL, place, (1.1, 1.3, 22), *rng.normal(0, 25, 3))


def _muscles_and_bones(gland_radii: FloatArray, rng: np.random.Generator) -> Iterator[Shape]:
    wide, deep, tall = gland_radii
    wall = wide + rng.uniform(17, 21)
    bulk = rng.uniform(0.88, 1.1)

    def pair(
        tissue: Tissue,
        centre: ArrayLike,
        radii: ArrayLike,
        pitch: float = 0,
        lean: float = 0,
        turn: float = 0,
    ) -> list[Shape]:
        size = np.multiply(radii, bulk if tissue is tissues.MUSCLE else 1)
        return [
            _shape(
                tissue,
                np.multiply(centre, (side, 1, 1)) + rng.normal(0, 0.8, 3),
                size * rng.uniform(0.95, 1.05, 3),
                pitch,
                side * lean,
                side * turn,
            )
            for side in _SIDES
        ]

    muscle, marrow = tissues.MUSCLE, tissues.MARROW
    yield from pair(muscle, (74, 83, -5), (64, 22, 85), turn=-10)  # gluteus maximus
    yield from pair(muscle, (wall + 28, 51, -5), (30, 7, 34), turn=-10)  # gemelli
    yield from pair(muscle, (wall, 7, -5), (10.5, 47, 44), lean=4, turn=-10)  # obturator internus
    yield from pair(muscle, (wall + 8, -22, -42), (34, 32, 32))  # obturator externus and adductors
    yield from pair(muscle, (wall + 4, -53, -14), (23, 10, 42), turn=12)  # pectineus
    yield from pair(muscle, (wall + 45, -50, 20), (18, 17, 110))  # iliopsoas
    yield from pair(muscle, (16, -deep - 46, 48), (15, 6.5, 62), pitch=12)  # rectus abdominis
    yield from pair(muscle, (0.72 * wide + 4, 15, -21), (3.6, 38, 25), lean=24, turn=4)  # levator ani
    yield from pair(muscle, (9, 6, -tall - 14), (10, 30, 9))  # pelvic floor
    yield from pair(tissues.LARGE_VESSEL, (wall + 15, -68, 0), (6, 5.5, 160))
    yield from pair(tissues.LARGE_VESSEL, (wall + 27, -71, 0), (4.6, 4.6, 160))
    yield from pair(tissues.LARGE_VESSEL, (wall + 12, 58, 0), (2.6, 2.2, 120))
    bones = [
        *pair(marrow, (wall + 22, 27, -6), (11, 18, 58), turn=-15),  # ischium
        *pair(marrow, (wall + 17, -6, 24), (9, 40, 32), turn=-4),  # acetabulum
        *pair(marrow, (wall - 7, -deep - 19, 8), (29, 7, 11), lean=-30, turn=8),  # superior pubic ramus
        *pair(marrow, (10, -deep - 21, -12), (15, 8.5, 22), pitch=25, turn=14),  # pubic body
        _shape(marrow, (0, deep + 56, 52), (13, 5, 44), pitch=-8),  # sacrum and coccyx
    ]
    yield from _walled(bones, tissues.CORTEX, 1.5)
    yield _shape(tissues.SMOOTH_MUSCLE, (0, -deep - 21, -12), (2, 9, 21), pitch=25)  # symphysis
    for head in pair(marrow, (wall + 42, -6, 8), (22, 22, 22)):
        yield from [head.grown(4.2, tissues.CORTEX), head.grown(2.8, tissues.CARTILAGE)]
        yield from _walled([head], tissues.CORTEX, 1.1)


def _organs(gland_radii: FloatArray, rng: np.random.Generator) -> Iterator[Shape]:
    _, deep, tall = gland_radii
    for centre in rng.uniform([-35, -35, tall + 58], [35, 45, tall + 72], (5, 3)):
        loop = _shape(tissues.MUCOSA, centre, (20, 8, 8), *rng.uniform(-60, 60, 3))
        yield from _walled([loop], tissues.SMOOTH_MUSCLE, 2)

    girth = rng.uniform(9, 14)
    rectum = [
        _shape(tissues.MUCOSA, (rng.normal(0, 1.5), deep + girth + 5, 6), (1.15 * girth, girth, 40)),
        _shape(tissues.MUCOSA, (0, deep + girth + 12, 48), (1.3 * girth, girth, 36), pitch=-18),
        _shape(tissues.MUCOSA, (0, deep + 17, -42), (6, 7, 28), pitch=18),
    ]
    yield from _walled(rectum, tissues.SMOOTH_MUSCLE, 2.8)
    yield from (part.grown(-rng.uniform(2, 5), tissues.STOOL) for part in rectum[:2])

    for side in _SIDES:
        for along in np.linspace(0, 1, 9):
            centre = np.array([side * (4 + 23 * along), 13 + 7 * along, tall + 11 * along])
            lobule = _shape(tissues.SEMINAL_FLUID, centre + rng.normal(0, 2.2, 3), rng.uniform(2.2, 4.5, 3))
            yield from _walled([lobule], tissues.CAPSULE, 1.0)

    filling = rng.uniform(0.8, 1.25)
    bladder = [
        _shape(tissues.URINE, (0, -16, tall + 2 + 21 * filling), np.array([34, 29, 20]) * filling, pitch=-20),
        _shape(tissues.URINE, (0, -7, tall + 11), (20, 16, 11)),
    ]
    yield from _walled(bladder, tissues.SMOOTH_MUSCLE, 3.6 / filling)

    yield _shape(tissues.SMOOTH_MUSCLE, (0, 1, -tall - 6), (8, 8, 17))  # urethral sphincter
    yield _shape(tissues.MUCOSA, (0, 1, -tall - 6), (3, 3, 17))
    bulb = _shape(tissues.SPONGY_TISSUE, (0, -10, -tall - 29), (9, 27, 8), pitch=8)
    yield from _walled([bulb], tissues.MUSCLE, 3)


def _prostate(gland: Shape, rng: np.random.Generator) -> Iterator[Shape]:
    radii = gland.radii_mm
    brightness = rng.uniform(0.85, 1.12)
    peripheral = replace(
        gland.tissue, t2=gland.tissue.t2 * brightness, adc=gland.tissue.adc * np.sqrt(brightness)
    )
    lobes = [_shape(peripheral, radii * (0.4 * side, 0.36, 0), radii * (0.58, 0.62, 0.8)) for side in _SIDES]
    yield from _walled([replace(gland, tissue=peripheral), *lobes], tissues.CAPSULE, 0.8)
    central = _shape(tissues.CENTRAL_ZONE, radii * (0, 0.45, 0.72), radii * (0.5, 0.36, 0.5))
    yield replace(central, within=gland, feather_mm=2.0)

    hyperplasia = rng.uniform(0.9, 1.1)
    transition = _shape(
        tissues.TRANSITION_ZONE, radii * (0, -0.24, 0.16), radii * (0.7, 0.64, 0.8) * hyperplasia
    )
    yield from (replace(part, within=gland) for part in _walled([transition], tissues.CAPSULE, 1.0))
    for _ in range(20):
        direction = rng.normal(size=3)
        offset = direction / np.linalg.norm(direction) * rng.uniform(0.35, 0.8) * transition.radii_mm
        size = rng.uniform(2, 5.5) * rng.uniform(0.85, 1.15, 3)
        nodule = _shape(tissues.nodule(rng.uniform()), transition.centre_mm + offset, size)
        rim = replace(nodule.tissue, t2=170)
        yield from (replace(part, within=transition) for part in _walled([nodule], rim, 0.6))

    stroma = _shape(tissues.ANTERIOR_STROMA, radii * (0, -0.92, 0), radii * (0.52, 0.32, 0.95))
    yield replace(stroma, within=gland.grown(0.8, gland.tissue), feather_mm=1.5)
    urethra = _shape(tissues.SEMINAL_FLUID, radii * (0, -0.08, 0), (1.3, 1.6, radii[2]), pitch=10)
    yield from _walled([urethra], tissues.CAPSULE, 1.3)
