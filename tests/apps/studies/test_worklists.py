from datetime import timedelta

import pytest

from readerstudy.apps.erasure.services import erase_patient
from readerstudy.apps.jobs.runner import Stopped
from readerstudy.apps.protocol.services import SEQUENCES, amend, set_design
from readerstudy.apps.studies import services, worklists
from readerstudy.apps.studies.models import Assignment
from readerstudy.apps.studies.training import draw_training_cases
from readerstudy.errors import InputError
from tests.every_url.test_every_url import undone
from tests.support import studies
from tests.support.studies import admin

pytestmark = pytest.mark.django_db
STATUS = "/studies/study/status/"


@pytest.fixture
def draft(client, monkeypatch):
    """With training and repeats, and taken for a large one."""
    study = studies.draft(readers=3, source=studies.filled_cohort(8))
    services.set_cases(study, sorted(case.subject_id for case in study.cases.all())[:6], admin())
    set_design(study, admin(), "single", SEQUENCES, repeated_patients=2)
    draw_training_cases(study, 2, admin())
    client.force_login(admin())
    monkeypatch.setattr(worklists, "PAIRS_AT_ONCE", 0)
    return study


def written():
    rows = Assignment.objects.order_by("reader", "position")
    return list(rows.values_list("reader", "position", "case", "arm", "session", "is_repeat"))


def test_a_job_that_is_stopped_and_carried_on_writes_the_worklists_that_opening_at_once_would(client, draft):
    def stop_at_the_second(share, message):
        if share:
            raise Stopped

    with undone():
        services.open_study(draft, admin())
        at_once = written()
    assert "<progress" in client.post(STATUS, {"change": "open"}, follow=True).text
    assert written() == []
    assert "are not up to date" in client.post("/studies/study/worklists/cancel/", follow=True).text
    with pytest.raises(Stopped):
        worklists.update_worklists(draft, draft.readers.all(), stop_at_the_second)
    assert written() == at_once[:10]
    with pytest.raises(InputError, match="no worklist yet"):
        services.close_study(draft, admin())

    client.post(STATUS, {"change": "worklists"})
    studies.run_jobs()
    assert written() == at_once
    assert "The study is closed" in client.post(STATUS, {"change": "close"}, follow=True).text


def test_a_job_closes_the_gaps_of_several_erasures_and_moves_due_dates(draft):
    services.open_study(draft, admin())
    for case in list(draft.cases.all())[::2]:
        erase_patient(case.exam.patient, admin())
    amend(draft, admin(), "More time", days_per_session=40, washout_days=10)
    order = [(reader, *rest) for reader, _, *rest in written()]
    studies.run_jobs()

    assert [(reader, *rest) for reader, _, *rest in written()] == order
    for reader in draft.readers.all():
        own = list(reader.assignments.all())
        assert [one.position for one in own] == list(range(1, len(own) + 1))
        days = {0: 40, 1: 40, 2: 90}
        assert all(one.due_at == reader.started_at + timedelta(days[one.session]) for one in own)
