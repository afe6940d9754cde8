from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from readerstudy.apps.intake import quarantine
from readerstudy.apps.intake.images import ImageImport
from readerstudy.apps.intake.models import Upload
from readerstudy.apps.jobs.models import Job
from readerstudy.apps.jobs.registry import Progress, Queue, chore, job

IMPORT = "intake.import"
_TABLE_EXPIRY = timedelta(days=7)


@job(IMPORT, Queue.SHORT)
def import_upload(upload_id: int, progress: Progress) -> None:
    upload = Upload.objects.select_related("cohort", "created_by").get(pk=upload_id)
    importer = ImageImport(upload.cohort, upload.created_by, upload.skip_damaged)
    if not quarantine.folder(upload).exists():
        return  # An earlier attempt finished, and was cut off before it could say so.

    def show_arrivals(share: float, message: str) -> None:
        progress(share, message)
        if arrived := importer.account.exam_ids - shown:
            upload.exams.add(*arrived)
            shown.update(arrived)

    shown: set[int] = set()
    try:
        importer.run(quarantine.sources(upload), quarantine.folder(upload), show_arrivals)
    finally:
        try:
            upload.exams.add(*importer.account.exam_ids)
            upload.problems = [problem.to_json() for problem in importer.account.problems]
            upload.save(update_fields=["problems"])
        finally:
            quarantine.delete(upload)


@chore
def empty_quarantine() -> None:
    waiting = Upload.objects.filter(folder_name__in=[path.name for path in settings.QUARANTINE.iterdir()])
    active = Q(job__status__in=[Job.Status.QUEUED, Job.Status.RUNNING])
    for upload in waiting.filter(job__isnull=False).exclude(active):
        quarantine.delete(upload)
    quarantine.delete_expired(in_use=set(waiting.filter(active).values_list("folder_name", flat=True)))
    stale = Upload.objects.filter(staged_table__isnull=False, created_at__lt=timezone.now() - _TABLE_EXPIRY)
    if stale.exists():
        stale.update(staged_table=None, table_outcome="The table was left unconfirmed, and was discarded.")
