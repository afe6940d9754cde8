"""The zone-specific classifiers' measures of a finding: from a feature table, or else from its outline."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from cnn_service.contract import Lesion
from readerstudy.apps.cases.models import Exam, Finding
from readerstudy.apps.predictions.inputs.subjects import Reader, Subject, dce_phases, unusable
from readerstudy.apps.truth.models import ReadyMeasures
from readerstudy.apps.truth.regions import LesionOutlines, anatomy_mask
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Volume
from readerstudy.imaging.roles import MaskKind, Role
from readerstudy.radiomics import measures as measuring
from readerstudy.tables.measures import ADC, DENSITY, EARLY, GLAND, MAXIMUM, MEASURES, T2, TUMOUR


class _AbsentError(Exception):
    """Says what is."""


class MeasureReader(Reader):
    def findings(self, subject: Subject, findings: Sequence[Finding]) -> list[Lesion]:
        exam, lesions = _ExamMeasures(subject.exam), []
        ready = {one.finding_id: one for one in ReadyMeasures.objects.filter(finding__exam=subject.exam)}
        for finding in findings:
            given = ready.get(finding.pk) or ReadyMeasures(values={})
            measures, missing = {}, {}
            for name in MEASURES:
                try:
                    measures[name] = (
                        given.values[name] if name in given.values else exam.measure(name, finding)
                    )
                except _AbsentError as absent:
                    missing[name] = str(absent)
                except InputError as refusal:
                    missing[name] = unusable(refusal)
            lesions.append(subject.lesion(finding, measures=measures, missing=missing, calls=given.calls))
        return lesions


class _ExamMeasures:
    def __init__(self, exam: Exam) -> None:
        self._exam, self._outlines = exam, LesionOutlines(exam)

    def measure(self, name: str, finding: Finding) -> float:
        """Of an outline that was drawn more than once, the mean."""
        if name in (GLAND, DENSITY):
            return self._gland_ml if name == GLAND else self._density
        if not (outlines := self._outlines.of(finding)):
            raise _AbsentError("a lesion outline")
        of_mask: dict[str, Callable[[Volume], float]] = {
            ADC: lambda mask: measuring.mean_adc(self._volume(Role.ADC), mask),
            T2: lambda mask: measuring.t2_over_urine(self._volume(Role.T2_AXIAL), mask, self._urine),
            EARLY: lambda mask: measuring.enhancement(*self._phases, mask).early,
            MAXIMUM: lambda mask: measuring.enhancement(*self._phases, mask).maximum,
            TUMOUR: measuring.volume_ml,
        }
        return float(np.mean([of_mask[name](outline.to_volume()) for outline in outlines]))

    def _volume(self, role: Role) -> Volume:
        if series := self._exam.preferred_series().get(role):
            return series.volume()
        raise _AbsentError(f"the {role.label} series")

    @cached_property
    def _urine(self) -> Volume:
        if mask := anatomy_mask(self._exam, MaskKind.URINE):
            return mask
        raise _AbsentError("a urine reference")

    @cached_property
    def _phases(self) -> tuple[list[Volume], list[float]]:
        phases, times_s = dce_phases(self._exam)
        if len(phases) < 2:
            raise _AbsentError("the DCE phases")
        return phases, times_s

    @cached_property
    def _gland_ml(self) -> float:
        mask = anatomy_mask(self._exam, MaskKind.GLAND)
        if volume_ml := measuring.volume_ml(mask) if mask else self._exam.prostate_volume_ml:
            return volume_ml
        raise _AbsentError("a gland outline or a prostate volume")

    @property
    def _density(self) -> float:
        if self._exam.psa_density is not None:
            return self._exam.psa_density
        if self._exam.psa_ng_ml is None:
            raise _AbsentError("the PSA")
        return self._exam.psa_ng_ml / self._gland_ml
