import hashlib
import json

import pytest
from django.core.management import call_command

from readerstudy.apps.audit import trail
from readerstudy.apps.audit.models import Entry, Head
from readerstudy.apps.conduct import locking
from readerstudy.apps.conduct.locking import lock_study
from readerstudy.apps.conduct.models import Lock
from readerstudy.apps.conduct.snapshot import snapshot_digest
from readerstudy.apps.conduct.verification import faults
from readerstudy.apps.reading.models import Reading, Revision
from readerstudy.apps.studies import services
from readerstudy.apps.studies.candidates import outcomes
from readerstudy.apps.truth.models import FindingTruth
from readerstudy.errors import InputError
from tests.support import studies
from tests.support.studies import PASSWORD, admin

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    study = studies.read_all(studies.opened())
    studies.add_reader(study)
    services.close_study(study, admin())
    return study


def test_a_lock_takes_the_signers_password_lists_what_is_missing_and_is_final(study):
    with pytest.raises(InputError, match="not your password"):
        lock_study(study, admin(), "a guess")
    lock = lock_study(study, admin(), PASSWORD)
    assert lock.missing == [("R3", "unaided", ["C1", "C2", "C3", "C4", "C5", "C6"])]
    assert Entry.objects.get(number=lock.trail_length).digest == lock.trail_digest
    for change in (
        services.reopen_study,
        lambda *_: studies.add_reader(study),
        lambda *_: lock_study(study, admin(), PASSWORD),
    ):
        with pytest.raises(InputError):
            change(study, admin())
    assert list(faults(trail.current_head())) == []


def test_a_large_study_is_locked_by_a_job_unless_it_changed_after_the_signature(study, client, monkeypatch):
    def sign():
        return client.post("/studies/study/lock/sign/", {"password": PASSWORD}, follow=True).text

    monkeypatch.setattr(locking, "READINGS_AT_ONCE", 0)
    client.force_login(admin())
    assert "<progress" in sign()
    assert "It was cancelled" in client.post("/studies/study/lock/cancel/", follow=True).text
    sign()
    services.reverse_truth(study.cases.first(), "A revised report", admin())
    studies.run_jobs()
    assert "changed after it was signed" in client.get("/studies/study/lock/").text
    assert not Lock.objects.exists()

    sign()
    studies.run_jobs()
    assert Lock.objects.get().by == admin()
    assert list(faults(trail.current_head())) == []


def test_the_snapshot_is_the_digest_of_plain_json_as_stored_locks_have_it(study):
    Revision.objects.update(answer={"size": 1e-7, "comment": "Größe", "lesions": [{"z": 1.0, "a": None}]})
    truth = outcomes(study)
    readings = [(one.assignment, one.revision.answer) for one in Reading.objects.order_by("pk")]
    parts = [
        [
            [
                one.number,
                one.exam_id,
                one.finding_id,
                one.finding.zone,
                one.exam.patient.key,
                truth[one.finding_id],
            ]
            for one in study.cases.all()
        ],
        [[], []],
        [[reader.number, reader.group] for reader in study.readers.all()],
        [[own.reader.number, own.case_id, own.arm_id, answer] for own, answer in readings],
        [],
        [],
    ]
    assert snapshot_digest(study) == hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def change_an_answer():
    revision = Reading.objects.first().revision
    Revision.objects.filter(pk=revision.pk).update(answer=revision.answer | {"comment": "changed"})


@pytest.mark.parametrize(
    ("tamper", "fault"),
    [
        (change_an_answer, "no longer matches"),
        (lambda: Reading.objects.first().delete(), "is gone from study"),
        (lambda: FindingTruth.objects.update(stated_significant=True), "not those that were locked"),
    ],
)
def test_data_that_no_longer_match_the_trail_are_found(study, tamper, fault):
    lock_study(study, admin(), PASSWORD)
    tamper()
    with pytest.raises(InputError, match=fault):
        call_command("verify_audit")


def test_a_cut_tail_shows_against_a_printed_head(study):
    printed = trail.current_head()
    Entry.objects.last().delete()
    Head.objects.update(length=printed.length - 1, digest=Entry.objects.last().digest)
    call_command("verify_audit")
    with pytest.raises(InputError, match="tail was cut"):
        call_command("verify_audit", "--head", printed.digest)


def test_a_studys_trail_has_its_submissions_and_no_other_studys(client, study):
    studies.read_all(studies.opened(title="Other", source=study.cohorts.get()))
    client.force_login(admin())
    actions = [entry.action for entry, *_ in client.get("/studies/study/audit/").context["rows"]]
    assert (actions.count("reading.submitted"), actions[-1]) == (12, "study.created")
