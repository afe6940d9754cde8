"""What makes a draft a reading."""

from dataclasses import replace

from readerstudy import pirads
from readerstudy.apps.reading.answers import SEQUENCES, Answer, Lesion
from readerstudy.apps.reading.models import SEQUENCE_OF_ROLE, ReadingForm
from readerstudy.apps.studies.models import Assignment, Study
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Grid
from readerstudy.imaging.roles import Role


def completed(draft: Answer, form: ReadingForm, assignment: Assignment) -> Answer:
    """The draft with its categories, and without what the study did not ask. Refuses an incomplete one."""
    series = form.shown_series(assignment)
    shown = {SEQUENCE_OF_ROLE[Role(one.role)] for one in series}
    adequate = shown - set(draft.inadequate)
    has_marks = form.study.task == Study.Task.DETECT
    if has_marks:
        _check_marks(draft, [one.grid for one in series])
    elif len(draft.lesions) != 1:
        raise InputError("The answer must score the one given finding.")

    missing = [
        f"{what} of lesion {number}" if has_marks else what
        for number, lesion in enumerate(draft.lesions, 1)
        for what in _missing_of_lesion(lesion, adequate)
    ]
    if not draft.lesions and draft.no_lesion_category is None and _can_be_assessed(adequate):
        missing.append("the exam's category")
    missing += _missing_extras(draft, form)
    if missing:
        raise InputError(f"Still to answer: {', '.join(missing)}.")

    return Answer(
        lesions=tuple(_categorised(lesion, adequate, has_marks) for lesion in draft.lesions),
        inadequate=tuple(sequence for sequence in draft.inadequate if sequence in shown),
        no_lesion=not draft.lesions,
        no_lesion_category=None if draft.lesions else draft.no_lesion_category,
        confidence=draft.confidence if form.asks_confidence else None,
        quality=draft.quality if form.asks_quality else None,
        comment=draft.comment.strip() if form.asks_comment else "",
        questions={question.key: draft.questions[question.key] for question in form.questions},
    )


def _check_marks(draft: Answer, grids: list[Grid]) -> None:
    if not draft.lesions and not draft.no_lesion:
        raise InputError("Mark a lesion, or say that there is none.")
    for number, lesion in enumerate(draft.lesions, 1):
        position = lesion.position_lps_mm
        if position is None or all(grid.distance_outside_mm(position) > 0 for grid in grids):
            raise InputError(f"Lesion {number} has no mark inside the images. Mark it again.")


def _missing_of_lesion(lesion: Lesion, adequate: set[str]) -> list[str]:
    missing = ["the zone"] if lesion.zone is None else []
    missing += [
        f"the {name} score"
        for sequence, name in SEQUENCES.items()
        if sequence in adequate and getattr(lesion, sequence) is None
    ]
    if lesion.overruled_category and not lesion.overrule_reason.strip():
        missing.append("the reason for overruling the category")
    return missing


def _missing_extras(draft: Answer, form: ReadingForm) -> list[str]:
    asked = [
        (form.asks_confidence and draft.confidence is None, "the confidence"),
        (form.asks_quality and draft.quality is None, "the image quality"),
        *((draft.questions.get(it.key) not in it.choices, f"“{it.text}”") for it in form.questions),
    ]
    return [what for is_missing, what in asked if is_missing]


def _can_be_assessed(adequate: set[str]) -> bool:
    normal = Lesion(t2=1, dwi=1, dce=False)
    return all(_categorised(replace(normal, zone=zone), adequate, False).category for zone in pirads.ZONES)


def _categorised(lesion: Lesion, adequate: set[str], has_mark: bool) -> Lesion:
    t2, dwi, dce = (getattr(lesion, sequence) if sequence in adequate else None for sequence in SEQUENCES)
    return replace(
        lesion,
        t2=t2,
        dwi=dwi,
        dce=dce,
        position_lps_mm=lesion.position_lps_mm if has_mark else None,
        overrule_reason=lesion.overrule_reason.strip() if lesion.overruled_category else "",
        computed_category=pirads.category(lesion.zone or "", t2, dwi, dce),
    )
