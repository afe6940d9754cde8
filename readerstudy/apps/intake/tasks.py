from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from readerstudy.apps.intake import quarantine
from readerstudy.apps.intake.images import ImageImport
from readerstudy.apps.intake.models import Upload
from readerstudy.apps.jobs.registry import Progress, Queue, chore, job

IMPORT, REGION_TABLE = "intake.import", "intake.region_table"
_TABLE_EXPIRY = timedelta(days=7)


@job(IMPORT, Queue.SHORT)
def import_upload(upload_id: int, progress: Progress) -> None:
    upload = Upload.objects.select_related("cohort", "created_by").get(pk=upload_id)
    importer = ImageImport(upload.cohort, upload.created_by, upload.skip_damaged)

    def show_arrivals(share: float, message: str) -> None:
        progress(share, message)
        if arrived := importer.account.exam_ids - shown:
            upload.exams.add(*arrived)
            shown.update(arrived)

    shown: set[int] = set()
    try:
        importer.run(quarantine.sources(upload, progress), quarantine.folder(upload), show_arrivals)
    except Exception:
        # Not for a job that was stopped: another worker may have taken it over, and the sweep will tell.
        quarantine.delete(upload)
        raise
    finally:
        upload.exams.add(*importer.account.exam_ids)
        upload.problems = [problem.to_json() for problem in importer.account.problems]
        upload.save(update_fields=["problems"])
    quarantine.delete(upload)


@job(REGION_TABLE, Queue.SHORT)
def import_region_table(upload_id: int, progress: Progress) -> None:
    """The sweep deletes the file once the job has ended, however that was."""
    # Imported here because every process loads the tasks, and this brings scipy.
    from readerstudy.apps.intake.region_tables import add_sent

    upload = Upload.objects.get(pk=upload_id)
    (table,) = quarantine.sources(upload, progress)
    plan = add_sent(upload.cohort, table.name, table.path, upload.created_by, progress)
    upload.problems, upload.table_outcome = [problem.to_json() for problem in plan.problems()], plan.sentence
    upload.save(update_fields=["problems", "table_outcome"])


@chore
def empty_quarantine() -> None:
    ended = Q(job__finished_at__isnull=False)
    here = Upload.objects.filter(folder_name__in=[path.name for path in settings.QUARANTINE.iterdir()])
    names = here.values_list("folder_name", flat=True)
    quarantine.delete_local_leftovers(ended=set(names.filter(ended)), in_use=set(names))
    abandoned = Q(is_complete=False, quarantined_at__lt=timezone.now() - quarantine.EXPIRY)
    for upload in Upload.objects.filter(ended | abandoned, quarantined_at__isnull=False):
        quarantine.delete(upload)
        if not upload.is_complete:
            upload.delete()


@chore
def discard_stale_tables() -> None:
    stale = Upload.objects.filter(staged_table__isnull=False, created_at__lt=timezone.now() - _TABLE_EXPIRY)
    if stale.exists():
        stale.update(staged_table=None, table_outcome="The table was left unconfirmed, and was discarded.")
