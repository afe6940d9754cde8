import re
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from readerstudy.apps.accounts.models import User
from readerstudy.apps.analysis.running import up_to_date_analysis
from readerstudy.apps.conduct import progress, reading_summary
from readerstudy.apps.conduct.deviations import deviations
from readerstudy.apps.conduct.progress import progress_board
from readerstudy.apps.conduct.reminders import send_reminders
from readerstudy.apps.conduct.report import render_report
from readerstudy.apps.erasure.services import erase_patient
from readerstudy.apps.reading.answers import Answer, Lesion
from readerstudy.apps.reading.services import submit_reading
from readerstudy.apps.studies import services
from readerstudy.apps.studies.models import Assignment
from tests.support import studies
from tests.support.importing import no_progress
from tests.support.studies import admin

pytestmark = pytest.mark.django_db


def test_the_board_has_times_and_what_is_overdue_and_reminders_go_to_those_with_work(
    client, settings, mailoutbox
):
    study = studies.read_all(studies.opened(title="A\nB"))
    late = studies.add_reader(study)
    for seconds, assignment in zip((10, 20, 90), late.assignments.all(), strict=False):
        submit_reading(assignment, Answer(lesions=(Lesion(zone="PZ", t2=3, dwi=3),)), seconds)
    late.assignments.filter(position=6).update(due_at=timezone.now() - timedelta(days=1))
    tally = progress_board(study)[2].by_arm["unaided"]
    assert (tally.read, tally.available, tally.overdue, tally.median_s) == (3, 3, 1, 20)

    User.objects.update(email="reader@example.org")
    client.force_login(admin())
    client.post(f"/studies/{study.slug}/progress/remind/")
    assert mailoutbox == []
    settings.EMAIL_HOST = "localhost"
    for _ in range(2):
        assert "<h2>Reminders of" in client.post(f"/studies/{study.slug}/progress/remind/", follow=True).text
    studies.run_jobs()
    send_reminders(study, no_progress)  # As after a worker's crash.
    assert "Reminders sent: 1" in client.get(f"/studies/{study.slug}/progress/").text
    assert len(mailoutbox) == 1
    assert "3 cases ready" in mailoutbox[0].body
    assert "1 is overdue" in mailoutbox[0].body


def test_a_board_with_much_to_check_has_pages_that_hold_every_reader(client, monkeypatch):
    study = studies.opened(readers=3)
    monkeypatch.setattr(progress, "_CHECKED_A_PAGE", 10)
    client.force_login(admin())
    pages = [client.get(f"/studies/study/progress/?page={number}").context["board"] for number in (1, 2)]
    assert pages == [progress_board(study)[:2], progress_board(study)[2:]]


def test_a_reader_whose_staff_account_saw_a_patients_truth_is_a_deviation(client):
    study = studies.opened()
    staff, case = studies.account("also staff", "is_coordinator"), study.cases.get(number=4)
    User.objects.filter(pk=study.readers.get(number=2).user_id).update(staff_account=staff)
    client.force_login(staff)
    client.get(f"/cohorts/cohort/exams/{case.exam_id}/")
    studies.read_all(study)
    client.get("/cohorts/cohort/")
    assert [one.text for one in deviations(study)] == [
        "R2 made 1 reading after seeing the patient's truth: C4."
    ]


def test_closing_to_look_and_then_reopening_is_reported():
    study = studies.read_all(studies.opened())
    services.close_study(study, admin())
    up_to_date_analysis(study, no_progress)
    services.reopen_study(study, admin())
    studies.add_reader(study)
    studies.read_all(study)
    assert [one.kind for one in deviations(study)] == ["Interim analysis", "Reopening", "Amendment"]
    erase_patient(study.cases.first().exam.patient, admin())
    assert [one.kind for one in deviations(study)] == [
        "Interim analysis",
        "Reopening",
        "Amendment",
        "Erasure",
    ]


def test_changes_of_mind_are_counted_by_direction_and_truth():
    rows = [(2, 4, 5, 1), (4, 5, 3, 1), (3, 2, 1, 1), (4, 3, 1, 0), (3, 3, 5, 0)]
    changes = reading_summary._changes("all", *np.array(rows).T)
    assert (changes.pairs, changes.changed, changes.towards_model) == (5, 4, 3)
    assert (changes.better, changes.worse, changes.calls_mended, changes.calls_spoiled) == (3, 1, 1, 1)


def test_the_report_stands_alone_and_its_counts_add_up():
    study = studies.read_all(studies.opened(title="<i>Study</i>"))
    studies.add_reader(study)
    services.close_study(study, admin())
    report = render_report(study, up_to_date_analysis(study, no_progress)).decode()
    assert not re.search(r"""(src|href)="(?!data:)|<script|<i>""", report)
    assert "18 readings assigned</b><br>6 missing, 0 with no category" in report
    assert sum(map(int, re.findall(r'<td class="number">(\d+)</td>', report.split("<figcaption>")[0]))) == 12
    assert "This study is not locked" in report
    assert Assignment.objects.first().case.exam.patient.pseudonym not in report
