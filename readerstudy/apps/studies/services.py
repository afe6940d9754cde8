"""Setting a study up, opening it and closing it."""

from collections.abc import Collection, Iterable

from django.db import transaction
from django.db.models import Max, Q
from django.utils import timezone

from readerstudy.allocation.order import shuffled
from readerstudy.allocation.sampling import balanced_sample
from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Cohort, Exam
from readerstudy.apps.cases.services import slug_of
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.studies.amendments import amending, held, require_status
from readerstudy.apps.studies.candidates import Candidate, candidates, outcomes
from readerstudy.apps.studies.checklist import checklist
from readerstudy.apps.studies.description import described
from readerstudy.apps.studies.models import Arm, Protocol, Study, StudyCase, StudyReader
from readerstudy.apps.studies.planned_analysis import planned_columns, primary_among
from readerstudy.apps.studies.scoring import is_scoring, start_scoring
from readerstudy.apps.studies.tasks import PREPARE_AIDS
from readerstudy.apps.studies.training import write_feedback
from readerstudy.apps.studies.worklists import request_update, seat_readers, set_blocks, update_worklists
from readerstudy.apps.truth.models import LesionMask
from readerstudy.apps.truth.services import finding_outcomes
from readerstudy.errors import InputError

UNAIDED = "unaided"


@transaction.atomic
def create_study(study: Study, cohorts: Iterable[Cohort], actor: User) -> Study:
    study.slug = study.slug or slug_of(study.title)
    if Study.objects.filter(slug=study.slug).exists():
        raise InputError("There is already a study with that title.")
    study.save()
    study.cohorts.set(cohorts)
    study.team.add(actor)
    Protocol.objects.create(study=study)
    Arm.objects.create(study=study, name=UNAIDED)
    trail.record("study.created", study, actor, task=study.task, seed=study.seed)
    return study


@transaction.atomic
def set_details(study: Study, title: str, cohorts: Iterable[Cohort], instructions: str, actor: User) -> None:
    """The short name stays, and with it every address."""
    require_status(study, Study.Status.DRAFT, "These are fixed once a study has opened.")
    if Study.objects.filter(Q(slug=slug_of(title)) | Q(title=title)).exclude(pk=study.pk).exists():
        raise InputError("There is already a study with that title.")
    old = _details(study)
    study.title, study.instructions = title, instructions
    study.save(update_fields=["title", "instructions"])
    study.cohorts.set(cohorts)
    trail.record("study.details_set", study, actor, old=old, new=_details(study))


@transaction.atomic
def set_cases(study: Study, subject_ids: Collection[int], actor: User) -> None:
    require_status(study, Study.Status.DRAFT, "The cases are fixed once a study has opened.")
    eligible = candidates(study)
    chosen = [eligible[pk] for pk in shuffled(eligible.keys() & subject_ids, study.seed, "numbering")]
    if len(chosen) < len(set(subject_ids)):
        raise InputError("Some of those cases can no longer be used. Reload the page and pick again.")
    _require_analysable(chosen)
    study.cases.all().delete()
    StudyCase.objects.bulk_create(
        StudyCase(study=study, number=number, exam=case.exam, finding=case.finding)
        for number, case in enumerate(chosen, 1)
    )
    trail.record("study.cases_set", study, actor, subjects=sorted(subject_ids))


def sample_cases(study: Study, size: int, actor: User) -> None:
    strata = {pk: (case.zone, case.is_significant) for pk, case in candidates(study).items()}
    set_cases(study, balanced_sample(strata, size, study.seed), actor)


def add_reader(reader: StudyReader, actor: User) -> StudyReader:
    """A reader who joins an open study gets a worklist at once, and nobody else's changes."""
    study = reader.study
    with amending(study, actor, "A reader joined."):
        if study.status == Study.Status.CLOSED:
            raise InputError("The study is closed. Reopen it to add a reader.")
        if not reader.user.is_reader:
            raise InputError("Staff accounts see truth, so they cannot read.")
        if study.readers.filter(user=reader.user).exists():
            raise InputError(f"{reader.user.name} is already a reader of this study.")
        reader.number = (study.readers.aggregate(last=Max("number"))["last"] or 0) + 1
        reader.save()
        if not study.is_draft:
            seat_readers(study, [reader])
            update_worklists(study, [reader])
        trail.record("reader.added", reader, actor, group=reader.group, years=reader.years_of_experience)
    return reader


def correct_reader(
    reader: StudyReader, group: str, years_of_experience: int, reason: str, actor: User
) -> None:
    """Their block and their worklist stay."""
    study = reader.study
    with amending(study, actor, reason):
        reader.refresh_from_db(fields=["group", "years_of_experience"])
        old = {"group": reader.group, "years": reader.years_of_experience}
        had_primary = primary_among(study.protocol, planned_columns(study))
        reader.group, reader.years_of_experience = group, years_of_experience
        reader.save(update_fields=["group", "years_of_experience"])
        if had_primary and not primary_among(study.protocol, planned_columns(study)):
            raise InputError(
                "The primary comparison needs a group that this would leave empty. Amend it first."
            )
        new = {"group": group, "years": years_of_experience}
        trail.record("reader.corrected", reader, actor, old=old, new=new, reason=reason)


def withdraw_reader(reader: StudyReader, reason: str, actor: User) -> None:
    """What they have submitted stays, and the rest counts as missing."""
    with amending(reader.study, actor, reason):
        reader.refresh_from_db(fields=["withdrawn_at"])
        if reader.study.is_draft or reader.withdrawn_at:
            raise InputError(f"{reader.user.name} has no worklist to withdraw from.")
        reader.withdrawn_at, reader.withdrawal_reason = timezone.now(), reason
        reader.save(update_fields=["withdrawn_at", "withdrawal_reason"])
        trail.record("reader.withdrawn", reader, actor, reason=reason)


def reverse_truth(case: StudyCase, reason: str, actor: User) -> None:
    """Such as after a revised pathology report. The cohort and other studies keep the earlier truth."""
    study = case.study
    with amending(study, actor, reason):
        if study.is_draft:
            raise InputError("The study has not opened, so correct the truth in its cohort.")
        case.refresh_from_db(fields=["is_truth_reversed"])
        case.is_truth_reversed = not case.is_truth_reversed
        case.save(update_fields=["is_truth_reversed"])
        truth = outcomes(study)
        if len({truth[one.subject_id] for one in study.cases.all()}) == 1:
            raise InputError("That would leave cases of one class only. An AUC needs both kinds.")


@transaction.atomic
def remove_reader(reader: StudyReader, actor: User) -> None:
    require_status(reader.study, Study.Status.DRAFT, "Readers stay once a study has opened.")
    trail.record("reader.removed", reader, actor)
    reader.delete()


@transaction.atomic
def add_to_team(study: Study, member: User, actor: User) -> None:
    if member.is_reader:
        raise InputError("The team sees truth, so a reader cannot join it.")
    study.team.add(member)
    trail.record("study.team_joined", study, actor, member=member.pk)


@transaction.atomic
def remove_from_team(study: Study, member: User, actor: User) -> None:
    if member == actor:
        raise InputError("Another coordinator must take you off, so that the study keeps one.")
    study.team.remove(member)
    trail.record("study.team_left", study, actor, member=member.pk)


@transaction.atomic
def open_study(study: Study, actor: User, may_use_job: bool = False) -> None:
    """may_use_job: for a large study's worklists, whose writing here would hold up every other writer."""
    require_status(study, Study.Status.DRAFT, "The study has already opened.")
    Exam.objects.filter(pk__in=study.cases_and_training().values("exam")).update(is_frozen=True)
    study.protocol.refresh_from_db()
    if missing := next((item for item in checklist(study) if item.is_missing), None):
        raise InputError(missing.note)
    eligible = candidates(study)
    _require_analysable([eligible[case.subject_id] for case in study.cases.all()])
    write_feedback(study)
    if study.task == Study.Task.DETECT:
        _freeze_lesions(study)
    set_blocks(study)
    seat_readers(study, list(study.readers.all()))
    study.opened_at = timezone.now()
    study.save(update_fields=["opened_at"])
    trail.record("protocol.frozen", study, actor, protocol=dict(described(study)))
    _set_status(study, Study.Status.OPEN, actor)
    if may_use_job:
        request_update(study, actor)
    else:
        update_worklists(study, study.readers.all())
    start_scoring(study, actor)
    start_preparing_aids(study, actor)


@transaction.atomic
def start_preparing_aids(study: Study, actor: User) -> None:
    protocol = Protocol.objects.select_related("aid_job").get(study=study)
    if held(study).is_open and study.is_aided and not protocol.is_aid_busy:
        protocol.aid_job = jobs.start(PREPARE_AIDS, study.pk, actor)
        protocol.save(update_fields=["aid_job"])


@transaction.atomic
def delete_draft(study: Study, actor: User) -> None:
    require_status(study, Study.Status.DRAFT, "A study that has opened cannot be deleted.")
    if is_scoring(study) or study.protocol.is_aid_busy:
        raise InputError("A model is still at work on the study. Cancel that first.")
    trail.record("study.deleted", study, actor)
    study.delete()


@transaction.atomic
def close_study(study: Study, actor: User) -> None:
    require_status(study, Study.Status.OPEN, "The study is not open.")
    if study.readers.filter(awaits_worklist=True).exists():
        raise InputError("Some readers have no worklist yet. Let those be written, and then close reading.")
    _set_status(study, Study.Status.CLOSED, actor)


@transaction.atomic
def reopen_study(study: Study, actor: User) -> None:
    require_status(study, Study.Status.CLOSED, "The study is not closed.")
    _set_status(study, Study.Status.OPEN, actor)


def _details(study: Study) -> dict[str, object]:
    cohorts = sorted(study.cohorts.values_list("pk", flat=True))
    return {"title": study.title, "cohorts": cohorts, "instructions": study.instructions}


def _freeze_lesions(study: Study) -> None:
    protocol, known = study.protocol, finding_outcomes(study.exams(), study.significant_grade_group)
    protocol.lesion_ids = sorted(pk for pk, is_significant in known.items() if is_significant)
    protocol.mask_ids = sorted(LesionMask.objects.filter(exam__in=study.exams()).values_list("pk", flat=True))
    protocol.save(update_fields=["lesion_ids", "mask_ids"])


def _require_analysable(cases: Collection[Candidate]) -> None:
    classes = {case.is_significant for case in cases}
    if len(classes) == 1:
        kind = "significant" if classes.pop() else "not significant"
        raise InputError(f"These cases are of one class only: all are {kind}. An AUC needs both kinds.")
    cohorts: dict[tuple[int, str], int] = {}
    for exam in (case.exam for case in cases):
        if cohorts.setdefault((exam.patient_id, exam.uid), exam.cohort_id) != exam.cohort_id:
            raise InputError(
                f"An exam of {exam.patient.pseudonym} is picked from two cohorts. Keep one of them."
            )


def _set_status(study: Study, status: Study.Status, actor: User) -> None:
    trail.record("study.status_set", study, actor, old=study.status, new=status.value)
    study.status = status
    study.save(update_fields=["status"])
