"""Locking a study: what is missing, who signs, and the snapshot that they sign for."""

from collections import defaultdict

from django.db import transaction
from django.db.models import QuerySet

from readerstudy.apps.accounts.models import User
from readerstudy.apps.analysis.services import start_analysis
from readerstudy.apps.audit import trail
from readerstudy.apps.audit.models import Entry
from readerstudy.apps.conduct.models import Lock
from readerstudy.apps.conduct.snapshot import snapshot_digest
from readerstudy.apps.conduct.tasks import LOCK
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.jobs.progress import unwatched
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.reading.results import reading_count
from readerstudy.apps.studies.models import Assignment, Study
from readerstudy.apps.studies.scoring import is_scoring
from readerstudy.errors import InputError

STATEMENT = (
    "I confirm that reading is finished, and that these data are the study's, with the omissions listed."
)
# The snapshot of this many takes under a tenth of a second.
READINGS_AT_ONCE = 3_000
ERASED, _SIGNED = "study.patient_erased", "study.signed"
_CHANGES = ("study.status_set", "protocol.amended", ERASED)


def unread_assignments(study: Study) -> QuerySet[Assignment]:
    return Assignment.objects.filter(reader__study=study, session__gt=0, submitted_at=None)


def missing_readings(study: Study) -> list[tuple[str, str, list[str]]]:
    """Reader, arm and cases."""
    cases = defaultdict(list)
    readers, labels = ({one.pk: one.label for one in rows.all()} for rows in (study.readers, study.cases))
    ordered = unread_assignments(study).order_by("reader__number", "arm", "case__number")
    for reader, arm, case, is_repeat in ordered.values_list("reader", "arm__name", "case", "is_repeat"):
        cases[readers[reader], arm].append(labels[case] + " (repeat)" * is_repeat)
    return [(reader, arm, own) for (reader, arm), own in cases.items()]


def lock_study(study: Study, signer: User, password: str) -> Lock:
    _sign(study, signer, password)
    return lock_as_signed(study)


def request_lock(study: Study, signer: User, password: str) -> None:
    """Locks a small study now, and leaves a large one's snapshot to a job."""
    _sign(study, signer, password)
    if reading_count(study) > READINGS_AT_ONCE:
        jobs.start(LOCK, study.pk, signer)
    else:
        lock_as_signed(study)


def lock_as_signed(study: Study, progress: Progress = unwatched) -> Lock:
    """The snapshot is taken before the transaction, which would hold up other studies' readers meanwhile."""
    entries = Entry.objects.filter(study_id=study.pk)
    signature = entries.filter(action=_SIGNED).latest("number")
    signer = User.objects.get(pk=signature.actor_id or 0)
    digest, missing = snapshot_digest(study, progress), missing_readings(study)
    with transaction.atomic():
        _require_lockable(study)
        if (
            entries.filter(number__gt=signature.number, action__in=_CHANGES).exists()
            or study.model_readers.filter(job__created_at__gt=signature.at).exists()
        ):
            raise InputError("The study changed after it was signed, so it was not locked. Sign it again.")
        study.status = Study.Status.LOCKED
        study.save(update_fields=["status"])
        count = sum(len(cases) for _, _, cases in missing)
        trail.record("study.locked", study, signer, statement=STATEMENT, snapshot=digest, missing=count)
        head = trail.current_head()
        lock = Lock.objects.create(
            study=study,
            by=signer,
            signer_name=signer.name,
            statement=STATEMENT,
            missing=missing,
            snapshot_digest=digest,
            trail_length=head.length,
            trail_digest=head.digest,
        )
        start_analysis(study, None, signer)
    return lock


def _sign(study: Study, signer: User, password: str) -> None:
    if not signer.check_password(password):
        raise InputError("That is not your password, so the study was not locked.")
    with transaction.atomic():
        _require_lockable(study)
        trail.record(_SIGNED, study, signer, statement=STATEMENT)


def _require_lockable(study: Study) -> None:
    study.refresh_from_db(from_queryset=Study.objects.select_for_update())
    if study.status != Study.Status.CLOSED:
        raise InputError("A study is locked once, after its reading has closed.")
    if is_scoring(study) or study.protocol.is_aid_busy:
        raise InputError("A model is still scoring the study. Wait for it, or cancel it.")
