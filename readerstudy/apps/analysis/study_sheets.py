"""All that a study's readers answered, and who they were, as flat tables."""

from readerstudy.apps.analysis.marks import Matcher
from readerstudy.apps.analysis.result_sheets import Sheet, marked
from readerstudy.apps.reading.models import ReadingForm
from readerstudy.apps.reading.results import SubmittedReading, submitted_readings
from readerstudy.apps.studies.candidates import outcomes
from readerstudy.apps.studies.models import Study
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


def study_sheets(study: Study) -> dict[str, Sheet]:
    truth, questions = outcomes(study), ReadingForm.of(study).questions
    readings = submitted_readings(study)
    matcher = Matcher(study) if study.task == Study.Task.DETECT else None
    answers: Sheet = [
        (
            *(
                "reader",
                "arm",
                "case",
                "session",
                "repeat",
                "position_in_worklist",
                *_LESION,
                "sectors",
                "inadequate",
            ),
            *("confidence", "quality", "comment", *(question.text for question in questions)),
            *("active_s", "submitted_at"),
        )
    ]
    marks: Sheet = [("reader", "arm", "case", "l_mm", "p_mm", "s_mm", "finding_hit", *_LESION, "sectors")]
    for reading in readings:
        answers.append(
            (
                *(
                    *_whose(reading),
                    reading.assignment.session,
                    reading.assignment.is_repeat,
                    reading.assignment.position,
                    *(getattr(reading, name) for name in _LESION),
                ),
                *(
                    " ".join(reading.sectors),
                    " ".join(reading.inadequate),
                    reading.confidence,
                    reading.quality,
                ),
                *(reading.comment, *(reading.questions.get(question.key) for question in questions)),
                *(reading.active_s, f"{reading.assignment.submitted_at:%Y-%m-%dT%H:%M:%SZ}"),
            )
        )
        marks += [
            (
                *_whose(reading),
                *mark.position_lps_mm,
                matcher.hit(reading.assignment.case.exam_id, mark.position_lps_mm),
                *(getattr(mark, n) for n in _LESION),
                " ".join(mark.sectors),
            )
            for mark in reading.marks
            if matcher and mark.position_lps_mm and not reading.assignment.case.is_training
        ]
    cases: Sheet = [("case", "patient", "finding", "zone", "l_mm", "p_mm", "s_mm", "truth", "block")]
    for case in study.cases.select_related("exam__patient", "finding"):
        place = (
            (case.finding.number, case.finding.zone, *case.finding.position_lps_mm)
            if case.finding
            else [None] * 5
        )
        cases.append((case.label, case.exam.patient.pseudonym, *place, truth[case.subject_id], case.block))
    panel: Sheet = [("reader", "group", "years_of_experience", "block", "withdrawn")]
    panel += [
        (reader.label, reader.group, reader.years_of_experience, reader.block, bool(reader.withdrawn_at))
        for reader in study.readers.all()
    ]
    sheets = {"readings": answers, "cases": cases, "panel": panel} | (
        {"marks": marks} if len(marks) > 1 else {}
    )
    notice = study.simulation_notice()
    return {name: marked(rows, simulated=notice) for name, rows in sheets.items()}


def _whose(reading: SubmittedReading) -> tuple[Cell, ...]:
    assignment = reading.assignment
    return assignment.reader.label, assignment.arm.name, assignment.case.label
