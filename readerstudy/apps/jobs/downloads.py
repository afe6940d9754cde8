"""Files that may take long to make. A small one comes at once, and a large one from a job.

The job's page and its file are at the address that asked for it, so they pass that view's checks of access
and blinding each time.
"""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.encoding import escape_uri_path

from readerstudy.apps.accounts.access import signed_in_user
from readerstudy.apps.files import delete_folder
from readerstudy.apps.jobs import registry, services
from readerstudy.apps.jobs.models import Download, Job
from readerstudy.apps.jobs.progress import unwatched
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.pages import download, refusal_shown

KEPT_FOR = timedelta(hours=1)
# Of readings. The whole export of this many takes about half a second.
ROWS_AT_ONCE = 2_000


class Maker:
    """A kind of file. `make` takes a Progress, and keyword arguments that JSON can hold."""

    def __init__(self, kind: str, make: Callable[..., bytes]) -> None:
        self._kind, self.make = kind, make
        registry.job(kind, registry.Queue.SHORT)(self._store)

    def respond(
        self, request: HttpRequest, file_name: str, rows: int, back: str, **arguments: Any
    ) -> HttpResponse:
        if rows <= ROWS_AT_ONCE:
            with refusal_shown(request):
                return download(self.make(unwatched, **arguments), file_name)
            return redirect(back)
        whose = {"user": signed_in_user(request), "address": escape_uri_path(request.path)}
        with transaction.atomic():
            under_way = Download.objects.filter(
                **whose, is_discarded=False, job__finished_at=None, job__cancel_requested=False
            )
            if not (wanted := under_way.first()):
                wanted = Download.objects.create(**whose, arguments=arguments, file_name=file_name, back=back)
                wanted.job = services.start(self._kind, wanted.pk, wanted.user)
                wanted.save(update_fields=["job"])
        return redirect(_page_of(wanted))

    def _store(self, download_id: int, progress: Progress) -> None:
        kept = Download.objects.filter(pk=download_id, is_discarded=False)
        if wanted := kept.first():
            content = self.make(progress, **wanted.arguments)
            if not kept.update(file=default_storage.save(f"{wanted.folder}/file", ContentFile(content))):
                delete_folder(default_storage, wanted.folder)


def maker(kind: str) -> Callable[[Callable[..., bytes]], Maker]:
    return partial(Maker, kind)


def followed(request: HttpRequest, **context: Any) -> HttpResponse | None:
    """The answer, if the request is about a job that this address began. A POST cancels it."""
    if not (pk := request.GET.get("download", "")).isdecimal():
        return None
    address = escape_uri_path(request.path)
    own = Download.objects.filter(pk=pk, user=signed_in_user(request), address=address, is_discarded=False)
    wanted = own.select_related("job").first()
    if wanted and wanted.job and request.method == "POST":
        services.cancel(wanted.job)
        return redirect(_page_of(wanted))
    if wanted and wanted.file and "file" in request.GET:
        with default_storage.open(wanted.file) as file:
            own.update(is_collected=True)
            return download(file.read(), wanted.file_name)
    context |= {"download": wanted, "again": address, "page": wanted and _page_of(wanted)}
    return render(request, "jobs/download.html", context)


def discard_all() -> None:
    """Those that are being made too, since they have read their data already."""
    for job in Job.objects.filter(pk__in=Download.objects.values("job"), finished_at=None):
        services.cancel(job)
    Download.objects.update(is_discarded=True)
    transaction.on_commit(delete_old_files)


def delete_old_files() -> None:
    expired = Q(job__finished_at__lt=timezone.now() - KEPT_FOR)
    for old in Download.objects.filter(expired | Q(is_discarded=True)).select_related("job"):
        delete_folder(default_storage, old.folder)
        if not (old.job and old.job.is_active):
            old.delete()


def _page_of(wanted: Download) -> str:
    return f"{wanted.address}?download={wanted.pk}"
