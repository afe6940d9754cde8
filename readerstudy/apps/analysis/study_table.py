"""A study as one ratings table, in which radiologists, models and their combinations are all readers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
from django.db.models import Count, Max, QuerySet

from readerstudy.apps.analysis.marks import Matcher
from readerstudy.apps.jobs.progress import unwatched
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.predictions.bundles import manifest_of
from readerstudy.apps.predictions.notes import UNVERIFIED, independence_note, model_notes
from readerstudy.apps.predictions.operating_points import CALLS_NOTE, model_calls
from readerstudy.apps.reading.models import Reading, ReadingForm
from readerstudy.apps.reading.results import SubmittedReading, analysed_answer, submitted_readings
from readerstudy.apps.studies.candidates import outcomes
from readerstudy.apps.studies.description import counted
from readerstudy.apps.studies.models import Aid, Arm, Assignment, Study, StudyCase, StudyReader
from readerstudy.apps.studies.planned_analysis import BINNED, DETECTOR
from readerstudy.apps.studies.scoring import ModelScores, model_scores
from readerstudy.errors import InputError
from readerstudy.stats import FreeResponse, Rating, Ratings
from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.binning import Binning, bin_scores
from readerstudy.stats.combination import combine_with_model, combine_with_second_reader
from readerstudy.stats.marks import Lesion
from readerstudy.stats.panels import RAW
from readerstudy.stats.ratings import Column

_COMBINATION_NOTE = (
    "Combined scores are simulated assistance: a reader's category averaged afterwards with the model's "
    "bin, halves rounded up. No reader saw the model. The control is averaging with a second reader of "
    "the same group."
)


@dataclass(frozen=True)
class StudyTable:
    ratings: Ratings
    state: str
    notes: list[str]
    binnings: dict[str, Binning] = field(default_factory=dict)
    marks: FreeResponse | None = None


def analysed_assignments(study: Study) -> QuerySet[Assignment]:
    """Training cases and repeats are in no AUC."""
    return Assignment.objects.filter(reader__study=study, session__gt=0, is_repeat=False)


def is_analysed(reading: SubmittedReading) -> bool:
    return reading.assignment.session > 0 and not reading.assignment.is_repeat


def current_state(study: Study) -> str:
    """Changes whenever the table or the protocol would."""
    readings = Reading.objects.filter(assignment__reader__study=study).aggregate(
        n=Count("pk"), last=Max("revision")
    )
    models = [model.model_id for model in model_scores(study)]
    aids = Aid.objects.filter(case__study=study).count()
    return f"{readings['n']} {readings['last']} {models} {aids} {study.amendments.count()} {study.is_open}"


def study_table(study: Study, progress: Progress = unwatched) -> StudyTable:
    # Taken first: a reading that arrives meanwhile then makes the result out of date, never the reverse.
    state = current_state(study)
    return _Builder(study, progress).build(state)


class _Builder:
    def __init__(self, study: Study, progress: Progress) -> None:
        self.study = study
        self.answer = analysed_answer(ReadingForm.of(study))
        submitted = list(filter(is_analysed, submitted_readings(study, progress)))
        self.readings = [reading for reading in submitted if reading.scores[self.answer.key] is not None]
        if not self.readings:
            raise InputError(
                "No reading with a score has been submitted yet, so there is nothing to analyse."
            )
        # Models are judged on the cases that readers have scored, and on no others.
        read = {reading.assignment.case_id for reading in self.readings}
        self.cases = [one for one in study.cases.select_related("exam__patient", "finding") if one.pk in read]
        self.readers, self.arms = list(study.readers.all()), list(study.arms.all())
        self.truth = outcomes(study)
        self.notes = list(self._reading_notes(len(submitted)))
        self.columns: dict[Column, FloatArray] = {}
        self.binnings: dict[str, Binning] = {}

    def build(self, state: str) -> StudyTable:
        scores, categories = self._matrices()
        for arm, of_arm in zip(self.arms, scores, strict=True):
            self._add_readers(self.readers, arm.name, of_arm)
        models = model_scores(self.study)
        bins = {model.name: self._add_model(model, categories[0]) for model in models}
        for model in models if (self.answer.lowest, self.answer.highest) == (0, 1) else ():
            self._add_operating_points(model, scores[0])
        if self.study.task == Study.Task.DETECT and self.study.is_aided:
            self._add_detector()
        # Where readers really read with the model, or in two ways, there is nothing to simulate.
        if models and len(self.arms) == 1 and self.answer.key == "category":
            self._add_combinations(categories[0], bins)
        ratings = replace(Ratings.from_rows(self._rows()), simulated=bool(self.study.simulation_notice()))
        marks = self._free_response(ratings, models) if self.study.task == Study.Task.DETECT else None
        return StudyTable(ratings, state, self.notes, self.binnings, marks)

    def _matrices(self) -> FloatArray:
        """The analysed scores and the categories, each (arms, readers, cases)."""
        axes: Sequence[Sequence[Arm | StudyReader | StudyCase]] = (self.arms, self.readers, self.cases)
        arm, reader, case = ({one.pk: index for index, one in enumerate(axis)} for axis in axes)
        matrices = np.full((2, *map(len, axes)), np.nan)
        for reading in self.readings:
            own = reading.assignment
            place = arm[own.arm_id], reader[own.reader_id], case[own.case_id]
            matrices[0][place], matrices[1][place] = reading.scores[self.answer.key], reading.category
        return matrices

    def _add_readers(self, readers: Sequence[StudyReader], modality: str, scores: FloatArray) -> None:
        for reader, own in zip(readers, scores, strict=True):
            self.columns[Column(reader.label, modality, reader.group)] = own

    def _add_model(self, model: ModelScores, categories: FloatArray) -> FloatArray:
        """Returns its bins."""
        own = [model.scores[case.subject_id] for case in self.cases]
        aid_model = self.study.protocol.aid_model
        if aid_model and aid_model.name == model.name:
            shown = dict(Aid.objects.filter(case__study=self.study).values_list("case", "category"))
            bins = np.array([shown.get(case.pk) for case in self.cases], float)
            sentences = ["its bins are the categories that readers were shown, by a rule fixed beforehand."]
        else:
            patients = [case.exam.patient_id for case in self.cases]
            binning = bin_scores([one.value for one in own], [one.head for one in own], patients, categories)
            self.binnings[model.name] = binning
            bins, sentences = binning.bins.astype(float), [head.sentence for head in binning.heads]
        self.columns[Column(model.name, RAW, algorithm=True)] = np.array([one.value for one in own])
        self.columns[Column(model.name, BINNED, algorithm=True)] = bins
        self.notes += [f"{model.name}: {note}" for note in (*model.notes, *sentences)]
        return bins

    def _add_operating_points(self, model: ModelScores, calls: FloatArray) -> None:
        """A zone classifier's own yes or no, beside the readers'. calls: (readers, cases)."""
        truth = np.array([self.truth[case.subject_id] for case in self.cases])
        if points := model_calls([model.scores[case.subject_id] for case in self.cases], calls, truth):
            self.columns |= {
                Column(model.name, f"at {name}", algorithm=True): own for name, own in points.items()
            }
            self.notes.append(f"{model.name}: {CALLS_NOTE}")

    def _add_detector(self) -> None:
        aids = Aid.objects.filter(case__study=self.study).values_list("case", "score", "category")
        shown = {case: outputs for case, *outputs in aids}
        raw, binned = np.array([shown.get(case.pk, [None, None]) for case in self.cases], float).T
        self.columns[Column(DETECTOR, RAW, algorithm=True)] = raw
        self.columns[Column(DETECTOR, BINNED, algorithm=True)] = binned
        self.notes.append(f"{DETECTOR}: each exam's highest score, and the category that readers were shown.")
        notes = [f"these are uploaded maps, with {UNVERIFIED}."]
        if model := self.study.protocol.detector:
            sites = self.study.exams().values_list("cohort__site", flat=True)
            notes = [
                *independence_note(manifest_of(model).card.provenance, sites),
                *model_notes(model, [], self.study.significant_grade_group),
            ]
        self.notes += [f"{DETECTOR}: {note}" for note in notes]

    def _add_combinations(self, categories: FloatArray, bins: dict[str, FloatArray]) -> None:
        self.notes.append(_COMBINATION_NOTE)
        for name, own in bins.items():
            combined = combine_with_model(categories, own)
            self._add_readers(self.readers, f"with {name}", combined.rounded)
            self._add_readers(self.readers, f"with {name}, unrounded", combined.unrounded)
        for group in {reader.group for reader in self.readers}:
            rows = [row for row, reader in enumerate(self.readers) if reader.group == group]
            control = combine_with_second_reader(categories[rows])
            self._add_readers([self.readers[row] for row in rows], "with second reader", control.rounded)

    def _rows(self) -> Iterator[Rating]:
        described = [
            (
                one.label,
                self.truth[one.subject_id],
                one.exam.patient.pseudonym,
                one.finding.zone if one.finding else "",
            )
            for one in self.cases
        ]
        for column, scores in self.columns.items():
            for index in np.flatnonzero(~np.isnan(scores)).tolist():
                label, truth, patient, zone = described[index]
                yield Rating(
                    *(column.reader, column.modality, label, truth, float(scores[index])),
                    *(patient, column.group, zone, column.algorithm),
                )

    def _free_response(self, ratings: Ratings, models: Sequence[ModelScores]) -> FreeResponse | None:
        matcher = Matcher(self.study)
        placed = [one for one in self.cases if matcher.lesions[one.exam_id] or not self.truth[one.subject_id]]
        if unplaced := len(self.cases) - len(placed):
            self.notes.append(
                f"The FROC leaves out {counted(unplaced, 'positive exam')} with no located lesion."
            )
        lesions = [
            Lesion(case.label, label, patient=case.exam.patient.pseudonym)
            for case in placed
            for label in [lesion.label for lesion in matcher.lesions[case.exam_id]] or [""]
        ]
        kept = {case.pk for case in placed}
        readings = [reading for reading in self.readings if reading.assignment.case_id in kept]
        read = [
            (own.reader.label, own.arm.name, own.case.label) for own in (one.assignment for one in readings)
        ]
        marks = [mark for reading in readings for mark in matcher.marks(reading)]
        for model, case in product(models, placed):
            read.append((model.name, RAW, case.label))
            peaks = [(score, position) for *position, score in model.scores[case.subject_id].marks]
            marks += matcher.matched(model.name, RAW, case, peaks)
        try:
            data = FreeResponse.from_rows(lesions, marks, read)
        except InputError as refusal:
            self.notes.append(f"There is no FROC analysis. {refusal}")
            return None
        groups = {reader.label: reader.group for reader in self.readers}
        columns = tuple(
            replace(column, group=groups.get(column.reader, ""), algorithm=column.reader not in groups)
            for column in data.highest.columns
        )
        return replace(data, highest=replace(data.highest, columns=columns, simulated=ratings.simulated))

    def _reading_notes(self, submitted: int) -> Iterator[str]:
        assigned = analysed_assignments(self.study).count()
        if submitted < assigned:
            kind = "These results are interim" if self.study.is_open else "Readings are missing"
            yield f"{kind}: {submitted:,} of {assigned:,} readings were submitted."
        if unscored := submitted - len(self.readings):
            yield (
                f"{unscored:,} of {submitted:,} submitted readings have no {self.answer.label}, as a "
                "sequence was inadequate. They are in the export of readings, and in no AUC."
            )
        if self.answer.key != "category":
            yield f"The readers' score is their answer to: {self.answer.label}"
