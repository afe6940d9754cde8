"""An exam's outlines, whether drawn or imported."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from django.db import transaction
from numpy.typing import ArrayLike

from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Exam, Finding
from readerstudy.apps.truth.models import DrawnOutline, LesionMask
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import FloatArray, Grid, Volume
from readerstudy.imaging.roles import MaskKind, Role
from readerstudy.radiomics.regions import Region, mask_region, outline_mask

MAX_REPEATS = 9
# A position may lie just off its outline, which was drawn by someone else.
OUTLINE_REACH_MM = 5.0


def t2_grid(exam: Exam) -> Grid:
    if t2 := exam.preferred_series().get(Role.T2_AXIAL):
        return t2.grid
    raise InputError(f"{exam.patient.pseudonym} has no axial T2. Import that first.")


@transaction.atomic
def save_outline(
    exam: Exam,
    kind: MaskKind,
    polygons_lps_mm: Sequence[ArrayLike],
    actor: User,
    finding: Finding | None = None,
    repeat: int = 1,
) -> DrawnOutline:
    """In place of an earlier drawing of the same thing. Only a lesion has a finding, and repeats."""
    is_lesion = kind is MaskKind.LESION
    if kind is MaskKind.ZONES or is_lesion != bool(finding and finding.exam_id == exam.pk):
        raise InputError("Choose what the outline is of: the gland, urine, or one of this exam's findings.")
    if not 1 <= repeat <= (MAX_REPEATS if is_lesion else 1):
        raise InputError(f"A lesion can be outlined up to {MAX_REPEATS} times, and the gland or urine once.")
    # Two saves at once would each add a row.
    Exam.objects.select_for_update().get(pk=exam.pk)
    outline_mask(t2_grid(exam), polygons_lps_mm)
    polygons = [np.asarray(polygon, dtype=float).tolist() for polygon in polygons_lps_mm]
    outline, _ = DrawnOutline.objects.update_or_create(
        exam=exam, kind=kind.value, finding=finding, repeat=repeat, defaults={"polygons": polygons}
    )
    trail.record("outline.drawn", outline, actor, exam=exam.pk, kind=kind.value)
    return outline


@transaction.atomic
def remove_outline(outline: DrawnOutline, actor: User) -> None:
    trail.record("outline.removed", outline, actor, exam=outline.exam_id, kind=outline.kind)
    outline.delete()


def anatomy_mask(exam: Exam, kind: MaskKind) -> Volume | None:
    """The gland or the urine reference: as drawn, or else as last imported. Zones make up a gland."""
    if drawn := DrawnOutline.objects.filter(exam=exam, kind=kind.value).first():
        return outline_mask(t2_grid(exam), drawn.polygons)
    for wanted in (kind, MaskKind.ZONES) if kind is MaskKind.GLAND else (kind,):
        for imported in exam.anatomy_masks.filter(kind=wanted.value).order_by("-pk"):
            if (volume := imported.volume()).voxels.any():
                return volume
    return None


def distance_mm(region: Region, positions_lps_mm: ArrayLike) -> float:
    """From the nearest of the positions to the nearest voxel's centre."""
    offsets = region.positions_lps_mm()[:, None] - np.atleast_2d(np.asarray(positions_lps_mm, dtype=float))
    return float(np.linalg.norm(offsets, axis=-1).min())


class LesionOutlines:
    """Of one exam. Each connected part of an imported mask is a lesion, and a second mask is a repeat."""

    def __init__(self, exam: Exam) -> None:
        self._exam = exam

    def of(self, finding: Finding) -> list[Region]:
        """Its outline, and then any repeats."""
        return self._drawn.get(finding.pk) or self._imported_at(finding.position_lps_mm)

    def at(self, position_lps_mm: ArrayLike) -> Region | None:
        drawn = nearest([first for first, *_ in self._drawn.values()], position_lps_mm)
        return drawn or next(iter(self._imported_at(position_lps_mm)), None)

    def all(self) -> list[Region]:
        return [region for group in (*self._drawn.values(), *self._imported) for region in group]

    def _imported_at(self, position_lps_mm: ArrayLike) -> list[Region]:
        return [found for parts in self._imported if (found := nearest(parts, position_lps_mm))]

    @cached_property
    def _drawn(self) -> dict[int | None, list[Region]]:
        by_finding: dict[int | None, list[Region]] = {}
        for drawn in DrawnOutline.objects.filter(exam=self._exam, kind=MaskKind.LESION.value):
            grid = t2_grid(self._exam)
            region = mask_region(outline_mask(grid, drawn.polygons), grid)
            by_finding.setdefault(drawn.finding_id, []).append(region)
        return by_finding

    @cached_property
    def _imported(self) -> list[list[Region]]:
        return [
            lesions_in(mask.volume()) for mask in LesionMask.objects.filter(exam=self._exam).order_by("pk")
        ]


def lesions_in(mask: Volume) -> list[Region]:
    """Lesions that touch stay apart where the mask gives them different values."""
    from scipy import ndimage  # Here, since it would add a tenth to the time of importing an exam.

    parts = []
    for value in np.unique(mask.voxels[mask.voxels != 0]):
        numbered, _ = ndimage.label(mask.voxels == value, np.ones((3, 3, 3)))
        for number, box in enumerate(ndimage.find_objects(numbered), 1):
            parts.append(Region(mask.grid, tuple(side.start for side in box), numbered[box] == number))
    return parts


def nearest(regions: Sequence[Region], position_lps_mm: ArrayLike) -> Region | None:
    distances: FloatArray = np.array([distance_mm(region, position_lps_mm) for region in regions])
    return regions[int(distances.argmin())] if regions and distances.min() <= OUTLINE_REACH_MM else None
