"""Writing and checking the audit trail."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models, transaction
from django.utils import timezone

from readerstudy.apps.audit.models import Entry, Head


@transaction.atomic
def record(action: str, subject: models.Model, actor: models.Model | None, **details: Any) -> None:
    """actor: the user who acted, or None for a command or a worker."""
    head, _ = Head.objects.select_for_update().get_or_create(pk=1)
    entry = Entry(
        number=head.length + 1,
        at=timezone.now(),
        actor_id=actor.pk if actor else None,
        action=action,
        subject=subject_name(subject),
        study_id=_study_id(subject),
        details=json.dumps(details, sort_keys=True, cls=DjangoJSONEncoder),
    )
    entry.digest = entry.digest_after(head.digest)
    entry.save(force_insert=True)
    head.length, head.digest = entry.number, entry.digest
    head.save()


def subject_name(subject: models.Model) -> str:
    return subject_name_of(subject._meta.model, subject.pk)


def subject_name_of(model: type[models.Model], pk: object) -> str:
    return f"{model._meta.label_lower}:{pk}"


def _study_id(subject: models.Model) -> int | None:
    """A study's trail is about the study, and about what belongs to it or to one of its readers."""
    if subject._meta.label_lower == "studies.study":
        return subject.pk
    return getattr(getattr(subject, "reader", subject), "study_id", None)


def current_head() -> Head:
    return Head.objects.filter(pk=1).first() or Head()


def first_fault(head: Head, followed: Callable[[Iterable[Entry]], Iterable[Entry]] = iter) -> str | None:
    """What is wrong with the chain up to `head`, if anything. The entries pass through `followed`."""
    length, digest = 0, ""
    for entry in followed(Entry.objects.filter(number__lte=head.length).iterator()):
        length += 1
        if entry.number != length:
            return f"entry {length} was removed"
        if entry.digest != entry.digest_after(digest):
            return f"entry {length} was edited"
        digest = entry.digest
    if (length, digest) != (head.length, head.digest):
        return f"the trail ends at entry {length}, but {head.length} were written"
    return None
