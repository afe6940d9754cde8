import json
from contextlib import nullcontext
from dataclasses import replace
from itertools import permutations

import pytest
from django.db import transaction

from readerstudy.apps.audit.models import Entry
from readerstudy.apps.reading import services
from readerstudy.apps.reading.answers import Answer, Lesion
from readerstudy.apps.reading.models import Reading, ReadingForm
from readerstudy.apps.reading.results import analysed_answer, scored_answers, submitted_readings
from readerstudy.apps.reading.services import AlreadySubmitted, ChangedElsewhere, Edit
from readerstudy.apps.studies.services import close_study
from readerstudy.errors import InputError
from tests.support import studies

pytestmark = pytest.mark.django_db

SCORED = Lesion(zone="PZ", t2=2, dwi=3)
MARKED = replace(SCORED, position_lps_mm=(25, 35, 6))
EXTRAS = {
    "asks_confidence": True,
    "asks_quality": True,
    "own_questions": [{"text": "Pattern 4?", "choices": ["No", "Maybe", "Yes"]}],
}


@pytest.fixture
def study():
    return studies.opened(source=studies.filled_cohort(2), readers=1)


@pytest.fixture
def assignment(study):
    return study.readers.get().assignments.first()


@pytest.fixture
def detection(study, assignment):
    assignment.reader.study.task = "detect"
    assignment.reader.study.save()
    study.refresh_from_db()
    return assignment


def edit(number, writer="a", base=0):
    return Edit(Answer((replace(SCORED, size_mm=number),)), writer, number, base)


def latest_size(assignment):
    return assignment.revisions.last().answer["lesions"][0]["size_mm"]


def test_drafts_that_arrive_in_any_order_or_twice_leave_the_newest(assignment):
    for order in permutations([1, 2, 3]):
        with transaction.atomic():
            for number in order * 2:
                services.save_draft(assignment, edit(number))
            assert latest_size(assignment) == 3
            transaction.set_rollback(True)


def test_a_tab_cannot_overwrite_a_revision_that_it_has_not_seen(assignment):
    services.save_draft(assignment, edit(1, "a"))
    services.save_draft(assignment, edit(2, "b", base=1))
    for late in (edit(2, "a"), edit(9, "a"), edit(9, "c", base=1), edit(2, "c", base=2)):
        with pytest.raises(ChangedElsewhere):
            services.save_draft(assignment, late)
        with pytest.raises(ChangedElsewhere):
            services.submit_edit(assignment, late, 0)
    services.save_draft(assignment, edit(9, "a", base=2))
    assert [revision.number for revision in assignment.revisions.all()] == [1, 2, 9]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("meanwhile", "outcome", "numbers"),
    [
        (lambda one: services.save_draft(one, edit(2)), nullcontext(), [1, 2, 3]),
        (lambda one: services.save_draft(one, edit(4)), nullcontext(), [1, 4]),
        (lambda one: services.save_draft(one, edit(2, "b", 1)), pytest.raises(ChangedElsewhere), [1, 2]),
        (lambda one: services.submit_edit(one, edit(2), 0), pytest.raises(AlreadySubmitted), [1, 2]),
    ],
)
def test_a_draft_is_judged_again_if_a_revision_is_stored_after_its_look(
    assignment, monkeypatch, meanwhile, outcome, numbers
):
    def insert_late(revision):
        monkeypatch.undo()
        meanwhile(assignment)
        services.insert(revision)

    services.save_draft(assignment, edit(1))
    monkeypatch.setattr(services, "insert", insert_late)
    with outcome:
        services.save_draft(assignment, edit(3))
    assert [revision.number for revision in assignment.revisions.all()] == numbers


def test_a_submission_is_audited_once_and_nothing_changes_it(assignment):
    before = Entry.objects.count()
    services.save_draft(assignment, edit(1))
    assert services.submit_edit(assignment, edit(3), 500) == services.submit_edit(assignment, edit(3), 900)
    for attempt in (edit(2), edit(4), edit(4, "b", base=3)):
        with pytest.raises(AlreadySubmitted):
            services.save_draft(assignment, attempt)
        with pytest.raises(AlreadySubmitted):
            services.submit_edit(assignment, attempt, 0)
    assert latest_size(assignment) == 3
    (entry,) = Entry.objects.all()[before:]
    assert (entry.action, entry.actor_id) == ("reading.submitted", assignment.reader.user_id)
    assert json.loads(entry.details) == {"answer": Reading.objects.get().revision.answer, "active_ms": 500}


def test_a_submission_that_a_later_draft_overtook_is_refused(assignment):
    services.save_draft(assignment, edit(3))
    with pytest.raises(ChangedElsewhere):
        services.submit_edit(assignment, edit(2), 0)


def test_active_time_adds_up_over_openings_and_ignores_late_reports(study, assignment):
    for writer, active_ms in (("a", 4000), ("a", 1000), ("b", 2000), ("a", 4000)):
        services.record_active_time(assignment, writer, active_ms)
    services.submit_edit(assignment, edit(1, "b"), 2500)
    services.record_active_time(assignment, "c", 9000)
    assert submitted_readings(study)[0].active_s == 6.5


def test_a_closed_study_takes_no_answer(study, assignment):
    close_study(study, studies.admin())
    with pytest.raises(InputError, match="not open"):
        services.submit_reading(assignment, Answer((SCORED,)), 1)


def test_an_incomplete_answer_is_refused_with_all_that_is_missing(study, assignment):
    ReadingForm.objects.create(study=study, **EXTRAS)
    with pytest.raises(InputError) as refusal:
        services.submit_reading(
            assignment, Answer((Lesion(t2=3, overruled_category=2),), questions={"q1": "?"}), 1
        )
    assert str(refusal.value) == (
        "Still to answer: the zone, the DWI score, the reason for overruling the category, the confidence, "
        "the image quality, “Pattern 4?”."
    )
    assert not assignment.revisions.exists()


def test_the_server_computes_the_category_from_the_sequences_that_count(study, assignment):
    claimed = replace(MARKED, dce=True, computed_category=5)
    services.submit_reading(assignment, Answer((claimed,), confidence=3, comment="unasked"), 1)
    (row,) = submitted_readings(study)
    assert (row.dce, row.category, row.marks, row.confidence, row.comment) == (None, 3, (), None, "")


def test_a_reading_without_a_category_is_kept(study, assignment):
    services.submit_reading(assignment, Answer((SCORED,), inadequate=("dwi",)), 1)
    (row,) = submitted_readings(study)
    assert (row.inadequate, row.scores) == (("dwi",), {"category": None, "t2": 2, "dwi": None, "dce": None})


def test_any_scored_answer_can_be_the_analysed_one(study, assignment):
    form = ReadingForm.objects.create(study=study, protocol="biparametric", analysed_answer="q1", **EXTRAS)
    lesion = replace(SCORED, overruled_category=4, overrule_reason=" why ")
    services.submit_reading(
        assignment, Answer((lesion,), confidence=0, quality="poor", questions={"q1": "Yes"}), 1
    )
    (row,) = submitted_readings(study)
    assert row.scores == {"category": 4, "t2": 2, "dwi": 3, "confidence": 0, "q1": 2}
    assert (row.computed_category, row.overrule_reason) == (3, "why")
    assert [answer.highest for answer in scored_answers(form)] == [5, 5, 5, 100, 2]
    assert analysed_answer(form).label == "Pattern 4?"


@pytest.mark.parametrize(
    ("answer", "refusal"),
    [
        (Answer(), "Mark a lesion, or say that there is none"),
        (Answer(no_lesion=True), "the exam's category"),
        (Answer((SCORED,)), "Lesion 1 has no mark"),
        (Answer((MARKED, replace(MARKED, position_lps_mm=(25, 35, 60)))), "Lesion 2 has no mark inside"),
        (Answer((MARKED, replace(MARKED, t2=None))), "the T2 score of lesion 2"),
    ],
)
def test_a_search_for_lesions_must_be_finished(detection, answer, refusal):
    with pytest.raises(InputError, match=refusal):
        services.submit_reading(detection, answer, 1)


@pytest.mark.parametrize(
    ("answer", "category", "marks"),
    [
        (Answer((MARKED, replace(MARKED, dwi=5)), no_lesion_category=1), 5, [3, 5]),
        (Answer(no_lesion=True, no_lesion_category=2), 2, []),
        (Answer(no_lesion=True, inadequate=("dwi",)), None, []),
    ],
)
def test_an_exam_has_the_category_of_its_index_lesion(study, detection, answer, category, marks):
    services.submit_reading(detection, answer, 1)
    (row,) = submitted_readings(study)
    assert (row.scores, [mark.category for mark in row.marks]) == ({"category": category}, marks)


def test_the_readings_of_a_study_take_a_fixed_number_of_queries(study, django_assert_num_queries):
    studies.add_reader(study)
    studies.read_all(study)
    with django_assert_num_queries(5):
        rows = [
            (row.assignment.reader.label, row.assignment.case.label, row.assignment.arm.name)
            for row in submitted_readings(study)
        ]
    assert rows == [(reader, case, "unaided") for reader in ("R1", "R2") for case in ("C1", "C2")]
