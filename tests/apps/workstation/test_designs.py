"""What the server refuses a reader, whatever their page asks for."""

import json

import pytest
from django.urls import reverse

from readerstudy.apps.audit import trail
from readerstudy.apps.audit.models import Entry
from readerstudy.apps.conduct.deviations import deviations
from readerstudy.apps.conduct.verification import faults
from readerstudy.apps.protocol.services import SEQUENCES, set_design
from readerstudy.apps.reading.results import submitted_readings
from readerstudy.apps.studies import services
from readerstudy.apps.studies.models import Aid, Assignment, StudyReader
from readerstudy.apps.studies.training import draw_training_cases
from readerstudy.apps.truth.models import Exposure
from readerstudy.errors import InputError
from tests.support import designs, exams, studies
from tests.support.importing import import_images, import_table
from tests.support.studies import admin

pytestmark = pytest.mark.django_db
SENT, WITHHELD = [200] * 3, [302, 400, 400]


def signed_in(client, study):
    reader = study.readers.first()
    client.force_login(reader.user)
    return reader


def as_guest(study, reader):
    guest = StudyReader(study=study, user=reader.user, group=reader.group, years_of_experience=1)
    return services.add_reader(guest, admin())


def url(name, assignment, *more):
    return reverse(f"workstation:{name}", args=[assignment.pk, *more])


def statuses(client, assignment, way=""):
    asked = (["read"], ["case"], ["volume", 0])
    return [client.get(url(way + name, assignment, *more)).status_code for name, *more in asked]


def submit(client, assignment, category=3, way="", **more):
    last = assignment.revisions.count()
    edit = {"writer": f"w{last}", "number": last + 1, "base": last, "active_ms": 5}
    edit["answer"] = designs.answer(category).as_json()
    return client.post(url(way + "submit", assignment), edit | more, "application/json")


def test_the_aid_waits_for_every_unaided_reading_of_the_patient(client):
    source = studies.filled_cohort(2)
    import_table("patient,position,zone,truth\ncohort1,15 25 6,TZ,0\n")
    reader = signed_in(client, designs.aided(source=source))
    exam = reader.study.cases.get(finding__number=2).exam
    first, second, *aided = reader.assignments.filter(case__exam=exam)
    page = client.get(url("read", first)).text
    assert '"aid": null' in page
    assert not any(str(one.pk) in page for one in aided)
    assert submit(client, first, 2).json()["released"] == []
    for one in aided:
        assert statuses(client, one) == WITHHELD
        assert submit(client, one).status_code == 400

    released = submit(client, second, 2).json()["released"]
    assert [one["position"] for one in released] == [one.position for one in aided]
    sent = client.get(url("case", aided[0]))
    assert sent.json()["aid"] == {"category": aided[0].case.number, "overlay": None}
    assert sent.json()["first_look"]["lesions"][0]["dwi"] == 2
    assert ".125" not in sent.text


def test_an_aided_case_waits_until_its_aid_is_prepared(client):
    reader = signed_in(client, designs.aided("crossover"))
    Aid.objects.all().delete()
    for own in reader.assignments.filter(session=1):
        assert statuses(client, own) == (WITHHELD if own.arm.is_aided else SENT)


def test_a_crossover_keeps_four_weeks_between_a_readers_sights_of_a_patient(client):
    reader = signed_in(client, designs.aided("crossover"))
    again = reader.assignments.last()
    assert statuses(client, again) == WITHHELD
    designs.read(reader.assignments.filter(session=1))
    designs.let_pass(28)
    assert statuses(client, again) == WITHHELD
    worklist = client.get(reverse("workstation:worklist", args=["study"])).text
    assert "6 cases after the washout" in worklist
    assert f"Case {again.position}" not in worklist
    with pytest.raises(InputError, match="washout"):
        designs.read([again])
    designs.let_pass(1)
    assert statuses(client, again) == SENT
    assert client.get(url("case", again)).json()["first_look"] is None


def test_a_mere_prefetch_in_another_study_starts_the_washout(client):
    crossover = designs.aided("crossover")
    reader = signed_in(client, crossover)
    other = studies.opened(title="Other", source=crossover.cohorts.get())
    guest = as_guest(other, reader)
    aided, untouched = reader.assignments.filter(session=1, arm__is_aided=True)[:2]
    unaided = reader.assignments.filter(session=1, arm__is_aided=False).first()

    client.get(url("volume", guest.assignments.get(case__exam=unaided.case.exam), 0))
    assert (statuses(client, unaided), statuses(client, untouched)) == (WITHHELD, SENT)
    client.get(url("case", aided))
    assert statuses(client, guest.assignments.get(case__exam=aided.case.exam)) == WITHHELD


def test_an_exam_is_not_searched_by_a_reader_who_was_just_shown_its_finding(client):
    given = studies.opened()
    source, reader = given.cohorts.get(), signed_in(client, given)
    assert import_table("patient,truth\ncohort2,0\n", source) == []
    guest = as_guest(studies.opened(title="Search", source=source, task="detect"), reader)
    shown, untouched = guest.assignments.all()[:2]

    client.get(url("case", reader.assignments.get(case__exam=shown.case.exam)))
    assert (statuses(client, shown), statuses(client, untouched)) == (WITHHELD, SENT)
    assert statuses(client, reader.assignments.get(case__exam=untouched.case.exam)) == SENT
    designs.let_pass(29)
    assert statuses(client, shown) == SENT


def test_a_biparametric_arm_is_sent_no_contrast_series(client, tmp_path):
    source = studies.filled_cohort(2)
    study = studies.draft(source=source)
    set_design(study, admin(), "sequential", SEQUENCES)
    with pytest.raises(InputError, match="for lack of DCE"):
        services.open_study(study, admin())
    phases = [
        image
        for patient in ("cohort1", "cohort2")
        for phase in range(4)
        for image in exams.series(
            patient, 10 + phase, SeriesDescription="dyn", AcquisitionTime=f"10000{phase}", **exams.DCE
        )
    ]
    import_images(exams.write(phases, tmp_path))
    without, full = signed_in(client, designs.start(study)).assignments.all()[:2]

    def sequences(assignment):
        return [one["sequence"] for one in client.get(url("case", assignment)).json()["series"]]

    assert sequences(without) == ["t2", "dwi", "dwi"]
    assert client.get(url("volume", without, 3)).status_code == 404
    assert statuses(client, full) == WITHHELD
    submit(client, without)
    assert "dce" in sequences(full)
    submit(client, full)
    assert [reading.dce for reading in submitted_readings(study)] == [None, False]


def test_training_comes_first_tells_the_truth_after_submitting_and_is_of_other_patients(client):
    study = studies.draft()
    services.sample_cases(study, 4, admin())
    draw_training_cases(study, 2, admin())
    reader = signed_in(client, designs.start(study))
    first, second, real, *_ = reader.assignments.all()
    assert not study.exams().filter(pk__in=[first.case.exam_id, second.case.exam_id])
    assert statuses(client, real) == WITHHELD
    assert "significant cancer" not in client.get(url("case", first)).text
    assert not Exposure.objects.exists()

    outcomes = [submit(client, one).json() for one in (first, second)]
    told = {outcome["feedback"]["lines"][0].split(": ")[1] for outcome in outcomes}
    assert told == {"significant cancer.", "no significant cancer."}
    assert len(outcomes[1]["released"]) == 4
    assert Exposure.objects.filter(user=reader.user).count() == 2
    assert submit(client, real).json()["feedback"] is None
    assert statuses(client, first, "correction:") == WITHHELD


def test_a_correction_needs_a_reason_and_keeps_the_old_answer_in_the_trail(client):
    study = studies.opened()
    own = signed_in(client, study).assignments.first()
    assert statuses(client, own, "correction:") == WITHHELD
    submit(client, own, 2)
    assert statuses(client, own, "correction:") == SENT
    assert "Give the reason" in submit(client, own, 4, "correction:", reason=" ").json()["message"]
    assert "Change it" in submit(client, own, 2, "correction:", reason="Slip").json()["message"]
    assert submit(client, own, 4, "correction:", reason="Wrong key").status_code == 200

    details = json.loads(Entry.objects.get(action="reading.corrected").details)
    assert [details[when]["lesions"][0]["dwi"] for when in ("old", "new")] == [2, 4]
    assert [reading.category for reading in submitted_readings(study)] == [4]
    assert [one.text for one in deviations(study)] == [
        f"R1 corrected {own.case.label} (unaided). Reason: Wrong key"
    ]
    assert list(faults(trail.current_head())) == []


def test_an_unaided_reading_cannot_be_corrected_once_the_aid_was_sent(client):
    unaided, aided = signed_in(client, designs.aided()).assignments.all()[:2]
    submit(client, unaided, 2)
    assert statuses(client, unaided, "correction:") == SENT
    client.get(url("case", aided))
    assert statuses(client, unaided, "correction:") == WITHHELD
    assert submit(client, unaided, 5, "correction:", reason="The model says so").status_code == 400
    submit(client, aided)
    assert statuses(client, aided, "correction:") == SENT


def test_a_second_session_ends_all_corrections_of_the_first_and_so_points_at_no_case(client):
    reader = signed_in(client, designs.aided("crossover"))
    designs.read(reader.assignments.filter(session=1))
    designs.let_pass(29)
    worklist = reverse("workstation:worklist", args=["study"])
    assert client.get(worklist).text.count("Correct case") == 6
    client.get(url("case", reader.assignments.last()))
    assert client.get(worklist).text.count("Correct case") == 0


def test_a_replacement_takes_the_withdrawn_readers_block_and_nobody_else_moves(client):
    study = designs.aided("crossover", blocks=2, readers=4)
    leaver, before = signed_in(client, study), list(Assignment.objects.order_by("pk").values())
    services.withdraw_reader(leaver, "Moved away", admin())
    newcomer = studies.add_reader(study, leaver.group)
    assert statuses(client, leaver.assignments.first()) == [404] * 3
    assert (newcomer.block, newcomer.turn) == (leaver.block, leaver.turn)
    assert list(Assignment.objects.exclude(reader=newcomer).order_by("pk").values()) == before
    assert set(newcomer.assignments.values_list("case__block", flat=True)) == {leaver.block}
    assert [one.reason for one in study.amendments.all()] == ["Moved away", "A reader joined."]


def test_reading_a_patient_whose_truth_another_studys_training_told_is_a_deviation(client):
    study = studies.draft()
    services.sample_cases(study, 4, admin())
    draw_training_cases(study, 1, admin())
    reader = signed_in(client, designs.start(study))
    taught = reader.assignments.first()
    submit(client, taught)
    later = studies.opened(title="Later", source=study.cohorts.get())
    designs.read(as_guest(later, reader).assignments.all())
    label = later.cases.get(exam=taught.case.exam).label
    assert deviations(later)[-1].text == f"R3 made 1 reading after seeing the patient's truth: {label}."
