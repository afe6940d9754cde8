"""Mail to readers who have cases that they can read now."""

import json

from django.core.mail import EmailMessage, get_connection
from django.db import transaction
from django.template.loader import render_to_string

from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.audit.models import Entry
from readerstudy.apps.conduct.progress import ReaderProgress, progress_board
from readerstudy.apps.conduct.tasks import REMIND
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.studies.amendments import held
from readerstudy.apps.studies.description import counted
from readerstudy.apps.studies.models import Study
from readerstudy.errors import InputError

_REQUESTED, _SENT = "study.reminders_requested", "reader.reminded"


def to_remind(board: list[ReaderProgress]) -> list[ReaderProgress]:
    return [row for row in board if row.available and row.reader.user.email and row.reader.user.is_active]


@transaction.atomic
def request_reminders(study: Study, address: str, actor: User) -> None:
    """address: where readers sign in. A job sends them, since a mail server may take seconds over each."""
    if not ((job := jobs.latest(REMIND, held(study).pk)) and job.is_active):
        trail.record(_REQUESTED, study, actor, address=address)
        jobs.start(REMIND, study.pk, actor)


def send_reminders(study: Study, progress: Progress) -> None:
    request = _last_request(study)
    actor, address = User.objects.get(pk=request.actor_id or 0), json.loads(request.details)["address"]
    progress(0, "Finding who has cases ready")
    sent = reminded(study)
    rows = [row for row in to_remind(progress_board(study)) if trail.subject_name(row.reader) not in sent]
    try:
        with get_connection() as connection:
            for done, row in enumerate(rows):
                progress(done / len(rows), f"Sending reminder {done + 1} of {len(rows)}")
                context = {"study": study, "row": row, "address": address, "sender": actor}
                subject = f"Cases to read in {' '.join(study.title.split())}"
                body = render_to_string("conduct/reminder.txt", context)
                EmailMessage(subject, body, to=[row.reader.user.email], connection=connection).send()
                trail.record(_SENT, row.reader, actor)
    except OSError as error:
        count = counted(len(reminded(study)), "reminder")
        raise InputError(f"The mail server failed after {count}: {error}") from None


def reminded(study: Study) -> set[str]:
    """The readers who have had the last reminder that was asked for, as the trail names them."""
    sent = Entry.objects.filter(study_id=study.pk, action=_SENT, number__gt=_last_request(study).number)
    return set(sent.values_list("subject", flat=True))


def _last_request(study: Study) -> Entry:
    return Entry.objects.filter(study_id=study.pk, action=_REQUESTED).latest("number")
