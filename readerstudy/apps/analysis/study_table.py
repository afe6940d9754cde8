"""A study as one ratings table, in which radiologists, models and their combinations are all readers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from readerstudy.apps.reading.models import ReadingForm
from readerstudy.apps.reading.results import analysed_answer, submitted_readings
from readerstudy.apps.studies.candidates import outcomes
from readerstudy.apps.studies.models import Assignment, Study, StudyCase, StudyReader
from readerstudy.apps.studies.scoring import ModelScores, model_scores
from readerstudy.apps.studies.services import UNAIDED
from readerstudy.errors import InputError
from readerstudy.stats import Rating, Ratings
from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.binning import Binning, bin_scores
from readerstudy.stats.combination import combine_with_model, combine_with_second_reader
from readerstudy.stats.ratings import Column

_COMBINATION_NOTE = (
    "Combined scores are simulated assistance: a reader's category averaged afterwards with the model's bin, "
    "halves rounded up. No reader saw the model. The control is averaging with a second reader of the group."
)


@dataclass(frozen=True)
class StudyTable:
    ratings: Ratings
    state: str
    notes: list[str]
    binnings: dict[str, Binning] = field(default_factory=dict)


def current_state(study: Study) -> str:
    submitted = Assignment.objects.filter(reader__study=study, submitted_at__isnull=False).count()
    return _state(submitted, model_scores(study))


def study_table(study: Study) -> StudyTable:
    readings, answer, models = (
        submitted_readings(study),
        analysed_answer(ReadingForm.of(study)),
        model_scores(study),
    )
    scored = [reading for reading in readings if reading.scores[answer.key] is not None]
    if not scored:
        raise InputError("No reading with a score has been submitted yet, so there is nothing to analyse.")
    # Models are judged on the cases that readers have scored, and on no others.
    read = {reading.assignment.case_id for reading in scored}
    cases = [case for case in study.cases.select_related("exam__patient", "finding") if case.pk in read]
    readers = list(study.readers.all())
    row, column = ({one.pk: index for index, one in enumerate(listed)} for listed in (readers, cases))
    scores, categories = np.full((2, len(readers), len(cases)), np.nan)
    for reading in scored:
        place = row[reading.assignment.reader_id], column[reading.assignment.case_id]
        scores[place], categories[place] = reading.scores[answer.key], reading.category

    notes = list(_reading_notes(study, len(readings), len(scored), answer.label))
    if answer.key != "category":
        notes.append(f"The readers' score is their answer to: {answer.label}")
    columns = _of_readers(readers, UNAIDED, scores)
    binnings = {}
    for model in models:
        own = [model.scores[case.subject_id] for case in cases]
        patients = [case.exam.patient_id for case in cases]
        binning = bin_scores([one.value for one in own], [one.head for one in own], patients, categories)
        binnings[model.name] = binning
        columns[Column(model.name, "raw", algorithm=True)] = binning.raw
        columns[Column(model.name, "binned", algorithm=True)] = binning.bins.astype(float)
        notes += [
            f"{model.name}: {note}" for note in (*model.notes, *(head.sentence for head in binning.heads))
        ]
        if answer.key == "category":
            combined = combine_with_model(categories, binning.bins)
            columns |= _of_readers(readers, f"with {model.name}", combined.rounded)
            columns |= _of_readers(readers, f"with {model.name}, unrounded", combined.unrounded)
    if models and answer.key == "category":
        notes.append(_COMBINATION_NOTE)
        for group in StudyReader.Group.values:
            if members := [reader for reader in readers if reader.group == group]:
                control = combine_with_second_reader(categories[[row[member.pk] for member in members]])
                columns |= _of_readers(members, "with second reader", control.rounded)

    ratings = Ratings.from_rows(_rows(study, cases, columns))
    ratings = replace(ratings, simulated=bool(study.simulation_notice()))
    return StudyTable(ratings, _state(len(readings), models), notes, binnings)


def _state(submitted: int, models: Sequence[ModelScores]) -> str:
    return f"{submitted} readings; models {[model.model_id for model in models]}"


def _of_readers(
    readers: Sequence[StudyReader], modality: str, scores: FloatArray
) -> dict[Column, FloatArray]:
    return {
        Column(reader.label, modality, reader.group): own for reader, own in zip(readers, scores, strict=True)
    }


def _rows(study: Study, cases: Sequence[StudyCase], columns: dict[Column, FloatArray]) -> Iterator[Rating]:
    truth = outcomes(study)
    described = [
        (
            case.label,
            truth[case.subject_id],
            case.exam.patient.pseudonym,
            case.finding.zone if case.finding else "",
        )
        for case in cases
    ]
    for column, scores in columns.items():
        for (label, is_significant, patient, zone), score in zip(described, scores.tolist(), strict=True):
            if score == score:  # NaN is a reading that was not made.
                yield Rating(
                    *(column.reader, column.modality, label, is_significant, score),
                    *(patient, column.group, zone, column.algorithm),
                )


def _reading_notes(study: Study, submitted: int, scored: int, answer: str) -> Iterator[str]:
    assigned = Assignment.objects.filter(reader__study=study).count()
    if submitted < assigned:
        kind = "These results are interim" if study.is_open else "Readings are missing"
        yield f"{kind}: {submitted:,} of {assigned:,} readings were submitted."
    if scored < submitted:
        yield (
            f"{submitted - scored:,} of {submitted:,} submitted readings have no {answer}, as a sequence was "
            "inadequate. They are in the export of readings, and in no AUC."
        )
