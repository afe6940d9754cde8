"""Puts one de-identified exam in a cohort: all of it or none, and nothing twice."""

from collections.abc import Sequence

from django.db import transaction

from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import AnatomyMask, Exam, Patient, Series, StoredVolume
from readerstudy.apps.cases.services import require_changeable
from readerstudy.apps.cases.storage import VolumeWriter, writing_volumes
from readerstudy.apps.intake.placing import grids_overlap
from readerstudy.apps.truth.models import LesionMask
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Grid
from readerstudy.imaging.incoming import IncomingExam, fingerprint
from readerstudy.imaging.preference import b_value_merit
from readerstudy.imaging.problems import Level
from readerstudy.imaging.roles import MaskKind, Role


def store(exam: Exam, incoming: IncomingExam, actor: User | None) -> None:
    """Adds to `exam` what it lacks. Files are written first, so that the database is held only briefly."""
    existing = list(exam.series.all()) if exam.pk else []
    with writing_volumes(exam.patient) as writer:
        series = _new_series(exam, existing, incoming, writer)
        masks = _new_masks(exam, [one.grid for one in (*existing, *series)], incoming, writer)
        if not series and not masks:
            incoming.report(Level.NOTE, "These images add nothing to what the cohort already has.")
            return
        with transaction.atomic():
            if not exam.pk:
                _create(exam, incoming)
                _report_twin(exam, series, incoming)
            elif series:
                require_changeable(exam)
            _settle_preference(existing, series)
            for row in (*series, *masks):
                row.save()
            trail.record("exam.imported", exam, actor, series=len(series), masks=len(masks))


def _create(exam: Exam, incoming: IncomingExam) -> None:
    patient = exam.patient
    defaults = {"number_key": patient.number_key, "pseudonym": patient.pseudonym}
    exam.patient, is_new = Patient.objects.get_or_create(key=patient.key, defaults=defaults)
    if not is_new and exam.patient.exams.exclude(cohort=exam.cohort).exists():
        incoming.report(Level.NOTE, "This patient is in another cohort too, and counts as one patient.")
    exam.save()


def _report_twin(exam: Exam, series: Sequence[Series], incoming: IncomingExam) -> None:
    pixels = [one.fingerprint for one in series if one.role == Role.T2_AXIAL]
    if Series.objects.filter(exam__cohort=exam.cohort, fingerprint__in=pixels).exists():
        # It does not say whose, since that would outlast the other patient's erasure.
        message = "The cohort already has the same axial T2 under another number. Exclude it as a duplicate."
        incoming.report(Level.WARNING, message)


def _new_series(
    exam: Exam, existing: Sequence[Series], incoming: IncomingExam, writer: VolumeWriter
) -> list[Series]:
    known_uids = {one.uid for one in existing}
    known_pixels = {one.fingerprint for one in existing}
    rows = []
    for one in incoming.series:
        pixels = fingerprint(one.volume)
        if pixels in known_pixels:
            continue
        if one.uid in known_uids:
            raise InputError(
                f"Series {one.number} is in the cohort already, with other pixels or slices. "
                "To replace it, erase the patient and import them again."
            )
        row = Series(
            exam=exam,
            uid=one.uid,
            number=one.number,
            role=one.role.value,
            b_value=one.b_value,
            time_s=one.time_s,
            is_preferred=one.is_preferred,
            attributes=one.attributes,
            fingerprint=pixels,
        )
        rows.append(writer.write(row, one.volume))
        known_uids.add(one.uid)
    return rows


def _new_masks(
    exam: Exam, grids: Sequence[Grid], incoming: IncomingExam, writer: VolumeWriter
) -> list[StoredVolume]:
    known = set()
    if exam.pk:
        known = set(exam.anatomy_masks.values_list("kind", "fingerprint"))
        known |= {(MaskKind.LESION.value, one.fingerprint) for one in LesionMask.objects.filter(exam=exam)}
    rows: list[StoredVolume] = []
    for mask in incoming.masks:
        grid, pixels = mask.volume.grid, fingerprint(mask.volume)
        if (mask.kind.value, pixels) in known:
            continue
        if not any(grids_overlap(grid, other) for other in grids):
            raise InputError(f"The {mask.kind} mask lies outside the exam's images. Is it another exam's?")
        if not any(grid.lies_on(other) for other in grids):
            incoming.report(
                Level.WARNING,
                f"The {mask.kind} mask is on another grid than any series. It was placed by its own "
                "geometry: check its outline.",
            )
        row = (
            LesionMask(exam=exam)
            if mask.kind is MaskKind.LESION
            else AnatomyMask(exam=exam, kind=mask.kind.value)
        )
        row.fingerprint = pixels
        rows.append(writer.write(row, mask.volume))
        known.add((mask.kind.value, pixels))
    return rows


def _settle_preference(existing: Sequence[Series], new: Sequence[Series]) -> None:
    """An earlier choice stands, unless a better b-value has come."""
    chosen = {one.role: one for one in existing if one.is_preferred}
    for one in new:
        if one.is_preferred and (rival := chosen.get(one.role)):
            one.is_preferred = one.role == Role.DWI and b_value_merit(one.b_value) > b_value_merit(
                rival.b_value
            )
            Series.objects.filter(pk=rival.pk).update(is_preferred=not one.is_preferred)
