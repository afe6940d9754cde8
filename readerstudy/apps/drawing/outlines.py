"""An exam's outlines as the page shows them: polygons on the axial T2, whether drawn or imported."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from contourpy import contour_generator
from django.db import transaction

from readerstudy.apps.accounts.models import User
from readerstudy.apps.cases.models import Exam, Finding
from readerstudy.apps.truth import regions
from readerstudy.apps.truth.models import DrawnOutline
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.roles import MaskKind
from readerstudy.radiomics.regions import Region, mask_region, outline_mask

Position = Sequence[float]
Polygon = Sequence[Position]

_ANATOMY = {MaskKind.GLAND: "Gland", MaskKind.URINE: "Urine reference"}


@dataclass
class Outline:
    key: str
    name: str
    kind: MaskKind
    finding: Finding | None = None
    repeat: int = 1
    is_editable: bool = True
    drawn: DrawnOutline | None = None
    region: Region | None = None
    polygons: Sequence[Polygon] = field(default_factory=list)
    fault: str = ""

    @property
    def skipped_slices(self) -> int:
        return int(np.sum(~self.region.mask.any(axis=(1, 2)))) if self.region else 0

    @property
    def slices(self) -> int:
        return len(self.region.mask) - self.skipped_slices if self.region else 0

    @property
    def position_lps_mm(self) -> Position | None:
        """Where to look for it."""
        if not self.region:
            return self.finding.position_lps_mm if self.finding else None
        fullest = int(self.region.mask.sum(axis=(1, 2)).argmax())
        index = np.add(self.region.corner, [fullest, *np.argwhere(self.region.mask[fullest]).mean(axis=0)])
        return self.region.grid.position_lps_mm(index[::-1]).tolist()


def exam_outlines(exam: Exam) -> list[Outline]:
    """All that the exam has, and an empty one for each that could be drawn next."""
    grid, drawings = regions.t2_grid(exam), list(DrawnOutline.objects.filter(exam=exam))
    outlines = []
    for kind, name in _ANATOMY.items():
        drawn = next((one for one in drawings if one.kind == kind), None)
        imported = None if drawn else regions.anatomy_mask(exam, kind)
        outlines.append(_filled(Outline(kind.value, name, kind, drawn=drawn), imported, grid))

    lesions, parts = regions.LesionOutlines(exam), []
    # A drawing that no longer fits the T2 says so in its own row.
    with suppress(InputError):
        parts = lesions.all()[sum(one.kind == MaskKind.LESION for one in drawings) :]
    unused = parts
    for finding in exam.findings.all():
        own = {one.repeat: one for one in drawings if one.finding_id == finding.pk}
        masks = lesions.of(finding) if parts and not own else []
        unused = [region for region in unused if region not in masks[:1]]
        spare = [repeat for repeat in range(1, regions.MAX_REPEATS + 1) if repeat not in own][:1]
        for repeat in sorted([*own, *spare]):
            name = f"Lesion {finding.number} · {finding.zone}" + (
                f", repeat {repeat - 1}" if repeat > 1 else ""
            )
            outline = Outline(f"lesion-{finding.number}-{repeat}", name, MaskKind.LESION, finding, repeat)
            outline.drawn = own.get(repeat)
            outlines.append(_filled(outline, masks[0].to_volume() if masks else None, grid))
    for number, region in enumerate(unused):
        other = Outline(f"other-{number}", "Other lesion mask", MaskKind.LESION, is_editable=False)
        outlines.append(_filled(other, region.to_volume(), grid))
    return outlines


def editable(exam: Exam, key: str) -> Outline:
    if found := next((one for one in exam_outlines(exam) if one.key == key and one.is_editable), None):
        return found
    raise InputError("That outline is no longer part of this exam. Choose another.")


@transaction.atomic
def redraw_slice(exam: Exam, key: str, on_slice: Position, polygons: Sequence[Polygon], actor: User) -> None:
    """The other slices stay as they are, so an imported mask can be corrected where it is wrong."""
    Exam.objects.select_for_update().get(pk=exam.pk)
    outline, grid = editable(exam, key), regions.t2_grid(exam)
    if outline.drawn and outline.fault:
        raise InputError(f"{outline.name} was drawn on another T2 series. Remove it first.")
    for polygon in polygons:
        outline_mask(grid, [polygon])
    number = round(grid.index(on_slice)[2])
    kept = [polygon for polygon in outline.polygons if round(grid.index(polygon[0])[2]) != number]
    if kept or polygons:
        regions.save_outline(exam, outline.kind, [*kept, *polygons], actor, outline.finding, outline.repeat)
    elif outline.drawn:
        regions.remove_outline(outline.drawn, actor)
    elif outline.polygons:
        raise InputError("An imported mask cannot be cleared altogether. Draw over it instead.")


def _filled(outline: Outline, imported: Volume | None, grid: Grid) -> Outline:
    try:
        if outline.drawn:
            outline.region = mask_region(outline_mask(grid, outline.drawn.polygons), grid)
            outline.polygons = outline.drawn.polygons
        elif imported:
            outline.region = mask_region(imported, grid)
            outline.polygons = _contours(outline.region)
    except InputError:
        outline.fault = "It does not lie on the axial T2 in use."
    return outline


def _contours(region: Region) -> list[Polygon]:
    """Halfway between the voxels inside and outside, so that they hold the region, and any holes in it."""
    first, top, left = region.corner
    polygons = []
    for number, plane in enumerate(region.mask, first):
        for line in contour_generator(z=np.pad(plane, 1)).lines(0.5):
            index = np.insert(np.asarray(line)[:-1], 2, 0, axis=1) + np.array([left - 1, top - 1, number])
            polygons.append(region.grid.position_lps_mm(index).round(3).tolist())
    return polygons
