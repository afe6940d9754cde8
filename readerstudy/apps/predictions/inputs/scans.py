"""An exam's images as the radiomics systems read them, with the slow steps done once."""

import hashlib
import io
import tempfile
import weakref
from contextlib import suppress
from functools import cached_property

import numpy as np
from django.db import IntegrityError, transaction

from readerstudy.apps.cases.models import Exam, Series
from readerstudy.apps.cases.storage import writing_volumes
from readerstudy.apps.predictions.models import BiasField
from readerstudy.apps.truth.regions import anatomy_mask
from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.incoming import fingerprint
from readerstudy.imaging.roles import MaskKind, Role
from readerstudy.radiomics.pixelwise import Aligned, align
from readerstudy.radiomics.preparation import bias_field

ALIGNED_ROLES = (Role.T2_AXIAL, Role.ADC, Role.DWI)


class Shelf:
    """Aligned exams, of which a cohort's would not fit in memory. Its nameless file dies with it."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def put(self, exam: Aligned) -> int:
        place = self._file.seek(0, io.SEEK_END)
        for array in (exam.grid.affine, exam.t2, exam.adc, exam.dwi, exam.gland):
            np.save(self._file, array)
        return place

    def get(self, place: int) -> Aligned:
        self._file.seek(place)
        affine, *arrays = (np.load(self._file) for _ in range(5))
        return Aligned(Grid(arrays[0].shape[::-1], affine), *arrays)


class StoredScan:
    def __init__(self, exam: Exam, shelf: Shelf | None = None) -> None:
        self._exam, self._shelf, self._gland_fingerprint = exam, shelf, ""
        self.series = exam.preferred_series()

    @property
    def key(self) -> str:
        series = [(one.role, one.fingerprint, one.affine) for _, one in sorted(self.series.items())]
        return hashlib.sha256(repr((series, self._gland_fingerprint)).encode()).hexdigest()

    def t2_and_bias(self) -> tuple[Volume, Volume]:
        series = self.series[Role.T2_AXIAL]
        t2, kept = series.volume(), BiasField.objects.filter(series=series).first()
        return t2, kept.volume() if kept else self._kept_bias(series, bias_field(t2))

    def aligned(self) -> Aligned:
        assert self._shelf
        return self._shelf.get(self._place)

    @cached_property
    def _place(self) -> int:
        gland = anatomy_mask(self._exam, MaskKind.GLAND)
        assert gland
        assert self._shelf
        self._gland_fingerprint = fingerprint(gland)
        t2, adc, dwi = (self.series[role].volume() for role in ALIGNED_ROLES)
        return self._shelf.put(align(t2, adc, dwi, gland))

    def _kept_bias(self, series: Series, field: Volume) -> Volume:
        # Another worker may have kept it first, or the patient may have been erased meanwhile.
        with suppress(IntegrityError), writing_volumes(self._exam.patient) as writer, transaction.atomic():
            writer.write(BiasField(series=series, fingerprint=fingerprint(field)), field).save()
        return field
