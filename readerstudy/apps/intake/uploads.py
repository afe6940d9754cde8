"""An upload's life: its files arrive in parts, a job imports them, and the coordinator accepts its table."""

from collections.abc import Sequence
from functools import partial

from django.core.files.uploadedfile import TemporaryUploadedFile
from django.db import transaction

from readerstudy.apps.accounts.models import User
from readerstudy.apps.intake import quarantine, table_import
from readerstudy.apps.intake.models import Upload
from readerstudy.apps.intake.staging import StagedTable
from readerstudy.apps.intake.tasks import IMPORT, REGION_TABLE
from readerstudy.apps.jobs import services as jobs
from readerstudy.errors import InputError
from readerstudy.imaging.limits import GB, MAX_UPLOAD_BYTES


def receive(
    upload: Upload,
    files: Sequence[tuple[int, str, TemporaryUploadedFile]],
    table: TemporaryUploadedFile | None,
) -> None:
    size = sum(file.size or 0 for _, _, file in files)
    if upload.received_bytes + size > MAX_UPLOAD_BYTES:
        raise InputError(f"An upload may have at most {MAX_UPLOAD_BYTES // GB} GB. Send it in parts.")
    if table:
        upload.staged_table = StagedTable.read(quarantine.path_of(table)).to_json()
    if files:
        quarantine.admit(upload, files)
    upload.received_bytes += size
    upload.save()


@transaction.atomic
def complete(upload: Upload) -> None:
    has_images = upload.quarantined_at is not None
    if not has_images and not upload.staged_table:
        raise InputError("Choose the exams, a table, or both.")
    upload.job = jobs.start(IMPORT, upload.pk, upload.created_by) if has_images else None
    upload.is_complete = True
    upload.save()


def accept_table(upload: Upload, default_basis: str, actor: User) -> None:
    if upload.staged_table is None:
        return
    table = StagedTable.from_json(upload.staged_table)
    make_plan = partial(table_import.plan, upload.cohort, table, default_basis)
    with table_import.planned_transaction(upload.cohort, make_plan) as plan:
        upload.refresh_from_db(from_queryset=Upload.objects.select_for_update())
        if upload.staged_table is None:
            return  # A second click.
        table_import.save(upload.cohort, plan, actor)
        upload.problems += [problem.to_json() for problem in plan.problems()]
        _settle(upload, plan.sentence)


def request_region_table(upload: Upload, kind: str, table: TemporaryUploadedFile) -> None:
    """It holds hospital numbers, so it waits for its job in the quarantine, under the name of its kind."""
    quarantine.admit(upload, [(1, kind, table)])
    with transaction.atomic():
        upload.job, upload.is_complete = jobs.start(REGION_TABLE, upload.pk, upload.created_by), True
        upload.save()


def discard_table(upload: Upload) -> None:
    if upload.staged_table is not None:
        _settle(upload, "The table was discarded.")


def _settle(upload: Upload, outcome: str) -> None:
    upload.staged_table, upload.table_outcome = None, outcome
    upload.save(update_fields=["staged_table", "table_outcome", "problems"])
