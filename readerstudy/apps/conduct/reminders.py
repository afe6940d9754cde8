"""Mail to readers who have cases that they can read now."""

from django.core.mail import EmailMessage, get_connection
from django.template.loader import render_to_string

from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.conduct.progress import ReaderProgress, progress_board
from readerstudy.apps.studies.description import counted
from readerstudy.apps.studies.models import Study
from readerstudy.errors import InputError


def to_remind(board: list[ReaderProgress]) -> list[ReaderProgress]:
    return [row for row in board if row.available and row.reader.user.email and row.reader.user.is_active]


def send_reminders(study: Study, address: str, actor: User) -> int:
    """address: where readers sign in. Returns how many were sent."""
    sent = 0
    try:
        with get_connection() as connection:
            for row in to_remind(progress_board(study)):
                context = {"study": study, "row": row, "address": address, "sender": actor}
                subject = f"Cases to read in {' '.join(study.title.split())}"
                body = render_to_string("conduct/reminder.txt", context)
                sent += EmailMessage(subject, body, to=[row.reader.user.email], connection=connection).send()
                trail.record("reader.reminded", row.reader, actor)
    except OSError as error:
        raise InputError(f"The mail server failed after {counted(sent, 'reminder')}: {error}") from None
    return sent
