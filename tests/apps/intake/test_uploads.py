import io
import os
import shutil

import pytest
from django.conf import settings
from django.db.models import F

from readerstudy.apps.cases.models import Exam, Finding
from readerstudy.apps.intake import images, quarantine, uploads
from readerstudy.apps.intake.models import Upload
from readerstudy.apps.jobs.models import Job
from readerstudy.apps.jobs.services import sweep
from tests.support import exams
from tests.support.importing import cohort
from tests.support.studies import account, admin, run_jobs

pytestmark = pytest.mark.django_db


@pytest.fixture
def send(client, tmp_path):
    archive = exams.zipped(exams.write(exams.exam(), tmp_path / "exam"))
    (tmp_path / "table.csv").write_text(f"patient,position,zone,truth\n123,{exams.INSIDE},PZ,yes\n")
    client.force_login(admin())

    def post(**more):
        with archive.open("rb") as exam, (tmp_path / "table.csv").open("rb") as table:
            return client.post(
                f"/cohorts/{cohort().slug}/uploads/", {"exams": exam, "table": table} | more
            ).json()

    yield post
    for upload in Upload.objects.all():
        quarantine.delete(upload)


def waiting():
    return list(settings.QUARANTINE.iterdir())


def test_no_row_enters_before_the_preview_is_accepted_and_none_twice(client, send):
    page = send()["next"]
    run_jobs()
    assert (Exam.objects.count(), Finding.objects.count(), waiting()) == (1, 0, [])
    assert "Column 2 → position" in client.get(page).text
    for _ in range(2):
        assert "1 of the table&#x27;s 1 rows were added" in client.post(f"{page}table/", follow=True).text
    assert (Finding.objects.count(), Upload.objects.get().staged_table) == (1, None)


def test_an_upload_past_the_limit_is_refused_and_leaves_nothing(send, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 100)
    assert "at most" in send()["error"]
    assert (Upload.objects.count(), waiting()) == (0, [])


def test_only_staff_can_put_a_file_on_the_disk(client):
    assert client.post("/sign-in/", {"file": io.BytesIO(b"content")}).status_code == 403
    client.force_login(account("reader"))
    assert client.post("/password/", {"file": io.BytesIO(b"content")}).status_code == 403


def test_a_cancelled_upload_is_deleted_by_the_sweep(client, send):
    client.post(send()["next"] + "cancel/")
    assert waiting()
    sweep()
    assert waiting() == []


def test_an_upload_that_was_never_finished_expires(send):
    send(more="yes")
    sweep()
    assert waiting()
    Upload.objects.update(quarantined_at=F("quarantined_at") - quarantine.EXPIRY)
    sweep()
    assert (Upload.objects.count(), waiting()) == (0, [])


def test_a_file_that_a_killed_server_was_receiving_expires():
    partial = settings.QUARANTINE / "tmp.upload"
    partial.touch()
    sweep()
    assert waiting() == [partial]
    os.utime(partial, (0, 0))
    sweep()
    assert waiting() == []


def test_an_import_whose_files_are_gone_says_so(send):
    send()
    shutil.rmtree(*waiting())
    run_jobs()
    assert "Send them again" in Job.objects.get(status="failed").message


def test_an_unforeseen_error_quotes_nothing_in_the_log(send, monkeypatch, caplog):
    name = "Sm" + "ith"
    monkeypatch.setattr(images, "store", lambda *_: int(name))
    send()
    run_jobs()
    assert (Job.objects.get().status, waiting()) == ("failed", [])
    assert "ValueError" in caplog.text
    assert name not in caplog.text
