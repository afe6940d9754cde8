"""All that a study's readers answered, and who they were, as flat tables."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from uuid import UUID

from readerstudy.apps.analysis.marks import Matcher
from readerstudy.apps.analysis.result_sheets import Sheet, marked
from readerstudy.apps.audit.models import Entry
from readerstudy.apps.jobs.progress import part, tracked
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.reading.models import ReadingForm
from readerstudy.apps.reading.results import SubmittedReading, submitted_readings
from readerstudy.apps.reading.services import CORRECTED
from readerstudy.apps.studies.candidates import outcomes
from readerstudy.apps.studies.models import Aid, Study
from readerstudy.tables.writer import Cell

_LESION = (
    "zone",
    "t2",
    "dwi",
    "dce",
    "size_mm",
    "extension",
    "computed_category",
    "category",
    "overrule_reason",
)
_lesion_cells = attrgetter(*_LESION)


def study_sheets(study: Study, progress: Progress) -> dict[str, Sheet]:
    readings = submitted_readings(study, part(progress, 0, 0.6))
    answers = _answers(
        study, tracked(readings, len(readings), part(progress, 0.6, 1), "Listing the readings")
    )
    sheets = {"readings": answers, "cases": _cases(study), "panel": _panel(study)}
    if study.task == Study.Task.DETECT and len(marks := _marks(study, readings)) > 1:
        sheets["marks"] = marks
    notice = study.simulation_notice()
    return {name: marked(rows, simulated=notice) for name, rows in sheets.items()}


def _answers(study: Study, readings: Iterable[SubmittedReading]) -> Sheet:
    questions = ReadingForm.of(study).questions
    aids = dict(Aid.objects.filter(case__study=study).values_list("case", "category"))
    corrections = Entry.objects.filter(study_id=study.pk, action=CORRECTED)
    corrected = {UUID(subject.partition(":")[2]) for subject in corrections.values_list("subject", flat=True)}
    answers: Sheet = [
        (
            *("reader", "arm", "case", "session", "repeat", "position_in_worklist", "aid_category", *_LESION),
            *("sectors", "inadequate", "confidence", "quality", "comment", *(one.text for one in questions)),
            *("active_s", "submitted_at", "corrected"),
        )
    ]
    for reading in readings:
        own = reading.assignment
        answers.append(
            (
                *(*_whose(reading), own.session, own.is_repeat, own.position),
                aids.get(own.case_id) if own.arm.is_aided else None,
                *_lesion_cells(reading),
                *(" ".join(reading.sectors), " ".join(reading.inadequate), reading.confidence),
                *(reading.quality, reading.comment, *(reading.questions.get(one.key) for one in questions)),
                *(reading.active_s, f"{own.submitted_at.isoformat()[:19]}Z", own.pk in corrected),
            )
        )
    return answers


def _marks(study: Study, readings: Sequence[SubmittedReading]) -> Sheet:
    matcher = Matcher(study)
    marks: Sheet = [
        ("reader", "arm", "case", "repeat", "l_mm", "p_mm", "s_mm", "finding_hit", *_LESION, "sectors")
    ]
    return marks + [
        (
            *(*_whose(reading), reading.assignment.is_repeat, *mark.position_lps_mm),
            matcher.hit(reading.assignment.case.exam_id, mark.position_lps_mm),
            *_lesion_cells(mark),
            " ".join(mark.sectors),
        )
        for reading in readings
        for mark in reading.marks
        if mark.position_lps_mm and not reading.assignment.case.is_training
    ]


def _cases(study: Study) -> Sheet:
    truth = outcomes(study)
    cases: Sheet = [("case", "patient", "finding", "zone", "l_mm", "p_mm", "s_mm", "truth", "block")]
    for case in study.cases.select_related("exam__patient", "finding"):
        place = (
            (case.finding.number, case.finding.zone, *case.finding.position_lps_mm)
            if case.finding
            else [None] * 5
        )
        cases.append((case.label, case.exam.patient.pseudonym, *place, truth[case.subject_id], case.block))
    return cases


def _panel(study: Study) -> Sheet:
    panel: Sheet = [("reader", "group", "years_of_experience", "block", "withdrawn")]
    panel += [
        (reader.label, reader.group, reader.years_of_experience, reader.block, bool(reader.withdrawn_at))
        for reader in study.readers.all()
    ]
    return panel


def _whose(reading: SubmittedReading) -> tuple[Cell, ...]:
    assignment = reading.assignment
    return assignment.reader.label, assignment.arm.name, assignment.case.label
