"""While reading is open, accuracy is seen only after a deliberate, recorded unblinding."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest

from readerstudy.apps.accounts.access import signed_in_user
from readerstudy.apps.accounts.models import User
from readerstudy.apps.analysis.models import Unblinding
from readerstudy.apps.audit import trail
from readerstudy.apps.studies.models import Study
from readerstudy.apps.truth.exposure import record_exposure
from readerstudy.errors import InputError


def is_blinded(study: Study, user: User) -> bool:
    return study.is_open and not study.unblindings.filter(by=user).exists()


@transaction.atomic
def unblind(study: Study, reason: str, actor: User | None) -> None:
    if not 0 < len(reason.strip()) <= Unblinding.MAX_REASON_LENGTH:
        raise InputError(
            f"Give the reason for unblinding, in up to {Unblinding.MAX_REASON_LENGTH} characters."
        )
    study.unblindings.create(by=actor, reason=reason.strip())
    trail.record("study.unblinded", study, actor, reason=reason.strip())


def reveal(request: HttpRequest, study: Study | None) -> None:
    """Called by every page and download that shows a study's results, which hold its truth."""
    if study:
        if is_blinded(study, signed_in_user(request)):
            raise PermissionDenied
        record_exposure(request, study.exams().values_list("patient", flat=True))


def reveal_to_command(study: Study, reason: str | None) -> None:
    if study.is_open:
        if reason is None:
            raise InputError(
                f"Study {study.slug} is still open for reading. Close it, or unblind with --unblind REASON, "
                "which is recorded and reported."
            )
        unblind(study, reason, None)
