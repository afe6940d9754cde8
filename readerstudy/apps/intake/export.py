"""A cohort as de-identified files that another installation imports as they are."""

from collections.abc import Iterator
from pathlib import Path

from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Cohort, Exam
from readerstudy.apps.intake.exam_record import ExamRecord, load_records
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.truth.models import LesionMask, Truth
from readerstudy.imaging.dicom.export import ExportedExam, as_dicom
from readerstudy.imaging.image_files import write_volume
from readerstudy.imaging.incoming import IncomingSeries
from readerstudy.imaging.roles import MaskKind, Role
from readerstudy.tables.findings import CLINICAL
from readerstudy.tables.writer import Cell, csv_bytes

_HEADER = [
    *("patient", "exam id", "position", "zone", "truth", "grade group", "basis", "PI-RADS"),
    *(column for column, _ in CLINICAL.values()),
    "simulated",
]


def export_cohort(cohort: Cohort, folder: Path, progress: Progress) -> int:
    """Returns the number of exams. Those that were excluded are left out."""
    records = [record for same in load_records(cohort.exams.filter(exclusion="")).values() for record in same]
    trail.record("cohort.exported", cohort, None, exams=len(records))
    for done, record in enumerate(records):
        progress(done / len(records), f"Writing exam {done + 1} of {len(records)}")
        exam = Exam.objects.select_related("patient").get(pk=record.exam.pk)
        _write_exam(exam, folder / "exams" / exam.patient.pseudonym / exam.uid)
    (folder / "findings.csv").write_bytes(
        csv_bytes([_HEADER, *(row for one in records for row in _rows(one))])
    )
    return len(records)


def _write_exam(exam: Exam, folder: Path) -> None:
    pseudonym = exam.patient.pseudonym
    described = ExportedExam(pseudonym, exam.uid, exam.shifted_date, exam.age_years, exam.is_simulated)
    for index, one in enumerate(exam.series.exclude(role=Role.OTHER.value), 1):
        series = IncomingSeries(
            one.uid,
            Role(one.role),
            one.volume(),
            one.number,
            one.b_value,
            one.time_s,
            one.attributes,
            one.is_preferred,
        )
        place = _made(folder / f"{index:03d}-{one.role}")
        for image in as_dicom(described, series):
            image.save_as(place / f"{image.InstanceNumber:04d}.dcm", enforce_file_format=True)
    masks = [(mask.kind, mask.volume()) for mask in exam.anatomy_masks.all()]
    masks += [(MaskKind.LESION.value, mask.volume()) for mask in LesionMask.objects.filter(exam=exam)]
    for index, (kind, volume) in enumerate(masks, 1):
        write_volume(volume, _made(folder / f"mask-{index}") / f"{pseudonym}_{exam.uid}_{kind}.mha")


def _made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _rows(record: ExamRecord) -> Iterator[list[Cell]]:
    exam = record.exam

    def row(position: str, zone: str, truth: Truth, category: int | None) -> list[Cell]:
        known: list[Cell] = [truth.stated_significant, truth.grade_group, truth.basis, category]
        clinical = [getattr(exam, name) for name in CLINICAL]
        return [exam.patient.pseudonym, exam.uid, position, zone, *known, *clinical, exam.is_simulated]

    for truth in record.findings:
        finding = truth.finding
        position = " ".join(map(repr, finding.position_lps_mm))
        yield row(position, finding.zone, truth, record.categories.get(finding.number))
    if record.whole.is_known or not record.findings:
        yield row("", "", record.whole, None)
