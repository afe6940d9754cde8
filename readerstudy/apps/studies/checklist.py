"""What a draft has, and what it lacks before it can open."""

from collections.abc import Iterator
from dataclasses import dataclass

from readerstudy.allocation.schedule import blocks_of, by_patient
from readerstudy.apps.predictions.models import Score, TrainedModel
from readerstudy.apps.studies.candidates import candidates
from readerstudy.apps.studies.description import counted, side_text
from readerstudy.apps.studies.models import Study
from readerstudy.apps.studies.planned_analysis import planned_columns, primary_among
from readerstudy.apps.studies.training import training_candidates
from readerstudy.apps.studies.worklists import planned
from readerstudy.imaging.roles import Role
from readerstudy.stats.labels import listed


@dataclass(frozen=True)
class Item:
    title: str
    view: str
    """The name of the page that settles it."""
    note: str
    is_done: bool
    is_missing: bool
    """It keeps the study from opening. An optional item may be neither done nor missing."""


def checklist(study: Study) -> list[Item]:
    protocol, readers = study.protocol, study.readers.count()
    sides = " minus ".join(side_text(*side) for side in protocol.primary_sides())
    training = study.training_cases().count()
    case_fault = next(_case_faults(study), "")
    design_fault = "" if case_fault else next(_design_faults(study), "")
    no_readers = "" if readers else "A study needs at least one reader before it opens."
    layout = f"in {protocol.blocks} blocks" if protocol.blocks > 1 else "fully crossed"
    items = [
        _item("Cases", "studies:cases", case_fault, f"{counted(study.cases.count(), 'case')}."),
        _item("Reading form", "reading:form", "", "", "Optional: clinical values, and further questions."),
        _item("Readers", "studies:readers", no_readers, f"{counted(readers, 'reader')}."),
        _item("Design", "protocol:design", design_fault, f"{protocol.get_design_display()}, {layout}."),
    ]
    if study.is_aided:
        items.append(
            _item("Aid", "protocol:aid", next(aid_faults(study), ""), "It is fixed, with its categories.")
        )
    return [
        *items,
        _item(
            *("Training", "protocol:training", next(_training_faults(study), "")),
            f"{counted(training, 'case')} with feedback." if training else "",
            "Optional: cases with feedback, to be read first.",
        ),
        _item(
            *("Analysis", "protocol:analysis", next(_analysis_faults(study), "")),
            f"{sides[:1].upper()}{sides[1:]}." if sides else "",
            "Optional: name the primary comparison before anyone reads.",
        ),
        _item(
            *("Power", "protocol:power", next(_power_faults(study), "")),
            "It is recorded for this size." if protocol.power_statement else "",
            "Optional: the chance that a study of this size shows the difference.",
        ),
    ]


def _item(title: str, view: str, fault: str, done: str, advice: str = "") -> Item:
    return Item(
        title, view, fault or done or advice, is_done=bool(done) and not fault, is_missing=bool(fault)
    )


def _case_faults(study: Study) -> Iterator[str]:
    eligible, cases = candidates(study), study.cases.select_related("exam__patient")
    if not cases:
        yield "A study needs its cases before it opens."
    for case in cases:
        if case.subject_id not in eligible:
            yield (
                f"{case.exam.patient.pseudonym} was excluded or changed, or has a truth that does not count. "
                "Pick the cases again."
            )


def _design_faults(study: Study) -> Iterator[str]:
    protocol = study.protocol
    if 0 < study.readers.count() < protocol.blocks:
        yield f"Each of the {protocol.blocks} blocks needs a reader. Invite more, or take fewer blocks."
    cases = planned(study, list(study.cases.select_related("exam", "finding")))
    block_of = blocks_of(cases, protocol.blocks, study.seed)
    for block in range(1, protocol.blocks + 1):
        own = [case for case in cases if block_of[case.number] == block]
        if protocol.blocks > 1 and len({case.stratum[1] for case in own}) < 2:
            yield "A block would lack significant cases, or others. Pick more cases, or take fewer blocks."
        if (patients := len(by_patient(own))) < protocol.repeated_patients:
            yield f"A reader would have only {counted(patients, 'patient')} to repeat. Repeat fewer."
    if study.arms.exclude(sequences="").exists():
        plain = study.cases.exclude(exam__series__role__in=[Role.DCE.value, Role.KTRANS.value])
        if labels := [case.label for case in plain]:
            yield f"Both arms would show the same of {listed(labels)}, for lack of DCE. Pick other cases."


def aid_faults(study: Study) -> Iterator[str]:
    protocol = study.protocol
    if protocol.is_aid_busy:
        yield "The aid's categories are being fitted, or its maps read."
    if study.task == Study.Task.DETECT:
        unmapped = study.cases.exclude(exam__in=study.detection_maps.values("exam"))
        if not protocol.detector_id and (labels := [case.label for case in unmapped]):
            yield f"Choose a whole-gland model, or upload a detection map for {listed(labels)}."
    elif not protocol.aid_model:
        yield "Choose the model that aids the readers."
    elif (model := protocol.aid_model.model).is_table:
        if study.cases.exclude(finding__in=Score.objects.filter(model=model).values("finding")).exists():
            yield "The aid's table has no score for some of the cases. Upload it again."
        yield from _scale_faults(study, model)
    elif not model.bundle:
        yield "The aid's model has not finished training."
    if not protocol.cut_points:
        yield "Fix the scores at which the aid's categories start."
    if set(study.cases.values_list("exam__patient", flat=True)) & set(protocol.cut_points_patient_ids):
        yield "The aid's categories were fitted on patients who are now in the study. Fit them again."


def _scale_faults(study: Study, table: TrainedModel) -> Iterator[str]:
    """A table's scores have any scale, so cut-points may be typed on another, such as per cent."""
    protocol = study.protocol
    scores = Score.objects.filter(model=table, finding__in=study.cases.values("finding"))
    values = list(scores.values_list("value", flat=True))
    if values and protocol.cut_points and len({protocol.category(one, "") for one in values}) == 1:
        yield (
            f"The aid's scores run from {min(values):g} to {max(values):g}, so every case would get the "
            "same category. Type cut-points on that scale."
        )


def _training_faults(study: Study) -> Iterator[str]:
    chosen = {case.subject_id for case in study.training_cases()}
    if chosen and not chosen <= training_candidates(study).keys():
        yield "A training case has changed, or its patient is now in a study. Draw them again."


def _analysis_faults(study: Study) -> Iterator[str]:
    protocol = study.protocol
    if protocol.primary and not primary_among(protocol, planned_columns(study)):
        yield "The primary comparison names readers or a model that the study lacks. Choose it again."


def _power_faults(study: Study) -> Iterator[str]:
    if study.protocol.power_statement and study.protocol.power_size != study.protocol.size():
        yield "The power is for another size, comparison or margin than the study now has. Work it out again."
