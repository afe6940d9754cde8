import io
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from readerstudy.apps.analysis import study_sheets
from readerstudy.apps.analysis.running import up_to_date_analysis
from readerstudy.apps.analysis.tasks import analysis_file
from readerstudy.apps.audit.models import Entry
from readerstudy.apps.erasure.services import erase_patient
from readerstudy.apps.files import delete_folder, names_under
from readerstudy.apps.jobs import downloads
from readerstudy.apps.jobs import services as jobs
from readerstudy.apps.jobs.models import Download, Job
from readerstudy.apps.studies import services
from readerstudy.errors import InputError
from tests.support import studies
from tests.support.importing import no_progress

pytestmark = pytest.mark.django_db
READINGS, REPORT = "/studies/study/readings.csv", "/studies/study/report/"


@pytest.fixture
def study(client, monkeypatch):
    """Closed and analysed, and taken for a large one."""
    study = studies.read_all(studies.opened())
    services.close_study(study, studies.admin())
    up_to_date_analysis(study, no_progress)
    client.force_login(studies.admin())
    monkeypatch.setattr(downloads, "ROWS_AT_ONCE", 0)
    yield study
    delete_folder(default_storage, Download.FOLDER)


def stored():
    return list(names_under(default_storage, Download.FOLDER))


def made(client, address):
    page = client.get(address)["Location"]
    studies.run_jobs()
    return page


def test_a_job_gives_the_file_that_a_small_study_gets_at_once_and_each_is_recorded(
    client, study, monkeypatch
):
    of_analysis = f"/analyses/{study.analyses.get().pk}/files/"
    addresses = [READINGS, of_analysis + "ratings.csv", of_analysis + "ratings.imrmc"]
    entries = Entry.objects.count()
    from_jobs = [studies.downloaded(client, address) for address in addresses]
    assert Job.objects.filter(status="done").count() == Entry.objects.count() - entries == 3
    assert "Methods" in studies.downloaded(client, REPORT).text
    archive = zipfile.ZipFile(io.BytesIO(studies.downloaded(client, of_analysis + "export.zip").content))
    assert archive.read("readings.csv") == from_jobs[0].content

    monkeypatch.undo()
    for address, from_job in zip(addresses, from_jobs, strict=True):
        at_once = client.get(address)
        assert at_once.content == from_job.content
        assert at_once["Content-Disposition"] == from_job["Content-Disposition"]


def test_its_page_shows_progress_and_then_starts_the_download_once(client, study):
    page = client.get(READINGS)["Location"]
    assert client.get(READINGS)["Location"] == page
    assert "<progress" in client.get(page).text
    assert "Content-Disposition" not in client.get(page + "&file")
    studies.run_jobs()
    assert 'http-equiv="refresh"' in client.get(page).text
    assert "study-readings.csv" in client.get(page + "&file")["Content-Disposition"]
    assert 'http-equiv="refresh"' not in client.get(page).text


def test_the_progress_of_an_export_only_rises_and_moves_while_the_workbook_is_written(study):
    shares = []
    analysis_file.make(
        lambda *said: shares.append(said), analysis_id=study.analyses.get().pk, name="export.zip"
    )
    assert [share for share, _ in shares] == sorted(share for share, _ in shares)
    assert 0.9 < shares[-1][0] < 1


def test_one_that_is_cancelled_or_fails_says_so_and_can_be_asked_for_again(client, study, monkeypatch):
    def refuse(*_):
        raise InputError("It does not fit.")

    assert "It was cancelled" in client.post(client.get(REPORT)["Location"], follow=True).text
    with monkeypatch.context() as patch:
        patch.setattr(study_sheets, "study_sheets", refuse)
        failed = client.get(made(client, READINGS)).text
    assert "It does not fit." in failed
    assert f'href="{READINGS}">Try again' in failed
    assert stored() == []
    assert studies.downloaded(client, READINGS).text.startswith("reader,arm,case")


def test_a_made_file_is_its_askers_alone_and_only_while_they_may_see_it(client, study):
    member = studies.account("member", "is_statistician")
    study.team.add(member)
    client.force_login(member)
    page = made(client, REPORT)
    assert "Content-Disposition" in client.get(page + "&file")

    services.reopen_study(study, studies.admin())
    assert client.get(page + "&file").status_code == 403
    assert "no longer kept" in client.get(page.replace(REPORT, READINGS) + "&file").text
    services.close_study(study, studies.admin())
    study.team.remove(member)
    assert client.get(page + "&file").status_code == 404
    client.force_login(studies.admin())
    assert "no longer kept" in client.get(page + "&file").text


def test_a_file_is_deleted_after_an_hour(client, study):
    page = made(client, READINGS)
    jobs.sweep()
    assert len(stored()) == 1
    Job.objects.update(finished_at=timezone.now() - downloads.KEPT_FOR)
    jobs.sweep()
    assert (stored(), Download.objects.count()) == ([], 0)
    assert "no longer kept" in client.get(page + "&file").text


def test_an_erasure_leaves_no_file_that_was_made_or_was_being_made(
    client, study, monkeypatch, django_capture_on_commit_callbacks
):
    def erase_meanwhile(*arguments):
        sheets = gather(*arguments)
        with django_capture_on_commit_callbacks(execute=True):
            erase_patient(study.cases.first().exam.patient, studies.admin())
        return sheets

    earlier, gather = made(client, REPORT), study_sheets.study_sheets
    monkeypatch.setattr(study_sheets, "study_sheets", erase_meanwhile)
    later = made(client, READINGS)
    assert stored() == []
    assert all("no longer kept" in client.get(page + "&file").text for page in (earlier, later))
