"""Changing a study: freely while it is a draft, by an amendment once it has opened, never after its lock."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.studies.description import described
from readerstudy.apps.studies.models import Study
from readerstudy.errors import InputError

_ABSENT = "None"


def held(study: Study) -> Study:
    """With its present status, which cannot change until the transaction ends."""
    study.refresh_from_db(fields=["status"], from_queryset=Study.objects.select_for_update())
    return study


def require_status(study: Study, status: Study.Status, refusal: str) -> None:
    if held(study).status != status:
        require_unlocked(study)
        raise InputError(refusal)


def require_unlocked(study: Study) -> None:
    if held(study).is_locked:
        raise InputError("The study is locked, so nothing of it can change.")


@contextmanager
def amending(study: Study, actor: User, reason: str) -> Iterator[None]:
    """Records what the block changes in the protocol of a study that has opened."""
    with transaction.atomic():
        require_unlocked(study)
        if study.is_draft:
            yield
            return
        before = dict(described(study))
        yield
        after = dict(described(study))
        changed = [label for label in before | after if before.get(label) != after.get(label)]
        if not changed:
            return
        if not reason.strip():
            raise InputError("The study has opened, so this is an amendment. Give the reason for it.")
        old, new = ({label: items.get(label, _ABSENT) for label in changed} for items in (before, after))
        study.amendments.create(by=actor, reason=reason, old=old, new=new)
        trail.record("protocol.amended", study, actor, reason=reason, old=old, new=new)


@contextmanager
def drafting(study: Study, what: str) -> Iterator[None]:
    """For what readers' worklists are built on, which no amendment can change."""
    with transaction.atomic():
        require_status(study, Study.Status.DRAFT, f"The study has opened, so {what} can no longer change.")
        yield
