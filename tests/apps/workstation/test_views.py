import re

import numpy as np
import pytest
from django.urls import reverse

from readerstudy.apps.cases.models import Exam, Finding, Patient, Series
from readerstudy.apps.reading.answers import Answer, Lesion
from readerstudy.apps.reading.models import ReadingForm
from readerstudy.apps.reading.services import submit_reading
from readerstudy.apps.studies.services import close_study
from readerstudy.apps.truth.models import FindingTruth
from readerstudy.imaging.packing import unpack_slices
from tests.support import studies

pytestmark = pytest.mark.django_db

ANSWER = Answer((Lesion(zone="PZ", t2=2, dwi=3),))
EDIT = {"writer": "a", "number": 1, "base": 0, "active_ms": 5, "answer": ANSWER.as_json()}


@pytest.fixture
def study():
    return studies.opened(source=studies.filled_cohort(2))


@pytest.fixture
def own(client, study):
    reader = study.readers.first()
    client.force_login(reader.user)
    return reader.assignments.first()


def url(name, assignment, *more):
    return reverse(f"workstation:{name}", args=[assignment.pk, *more])


def statuses(client, assignment):
    asked = [client.get(url(name, assignment, *more)) for name, *more in (["read"], ["case"], ["volume", 0])]
    told = [client.post(url(name, assignment), EDIT, "application/json") for name in ("time", "draft")]
    told.append(client.post(url("submit", assignment), EDIT | {"number": 2}, "application/json"))
    return [response.status_code for response in asked + told]


def everything_sent(client, assignment):
    pages = [reverse("workstation:worklists"), reverse("workstation:worklist", args=["study"])]
    texts = [client.get(page).text for page in [*pages, url("read", assignment), url("case", assignment)]]
    return [re.sub(r'name="csrfmiddlewaretoken" value="\w+"', "", text) for text in texts]


def test_a_case_is_only_for_its_own_reader_while_the_study_is_open(client, study, own):
    other = study.readers.last().assignments.first()
    assert statuses(client, other) == [404] * 6
    assert statuses(client, own) == [200] * 6
    close_study(study, studies.admin())
    assert statuses(client, own.reader.assignments.last()) == [404] * 6
    client.force_login(studies.admin())
    assert statuses(client, other) == [403] * 6
    client.logout()
    assert statuses(client, other) == [302] * 6


def test_a_submitted_case_shows_its_images_no_more(client, own):
    submit_reading(own, ANSWER, 1)
    assert statuses(client, own) == [302, 410, 410, 200, 410, 410]


def test_a_draft_study_is_not_shown_to_its_readers(client):
    study = studies.draft(source=studies.filled_cohort(2))
    client.force_login(study.readers.first().user)
    assert "Nothing to read yet" in client.get(reverse("workstation:worklists")).text
    assert client.get(reverse("workstation:worklist", args=[study.slug])).status_code == 404


def test_a_worklist_that_is_still_being_written_is_not_called_finished(client, own):
    own.reader.assignments.all().delete()
    own.reader.study.readers.update(awaits_worklist=True)
    for page in (reverse("workstation:worklists"), reverse("workstation:worklist", args=["study"])):
        assert "being written" in client.get(page).text
        assert "You have read every case" not in client.get(page).text


def test_nothing_sent_depends_on_truth_zone_pseudonym_unshown_values_or_other_readers(client, study, own):
    before = everything_sent(client, own)
    FindingTruth.objects.update(grade_group=5, stated_significant=True)
    Finding.objects.update(zone="SV")
    Exam.objects.update(age_years=77, psa_ng_ml=12.5, prostate_volume_ml=50, psa_density=0.25)
    for patient in Patient.objects.all():
        patient.pseudonym += "X"
        patient.save()
    for assignment in study.readers.last().assignments.all():
        submit_reading(assignment, ANSWER, 1)
    assert everything_sent(client, own) == before


def test_where_readers_search_the_opening_position_ignores_the_findings(client, study, own):
    study.cases.update(finding=None)
    Finding.objects.update(position_lps_mm=[12, 22, 0])
    assert client.get(url("case", own)).json()["opening_lps_mm"] == [25, 35, 6]


def test_clinical_values_appear_where_the_study_says_so(client, study, own):
    Exam.objects.update(age_years=77, psa_ng_ml=12.5, prostate_volume_ml=50)
    ReadingForm.objects.create(study=study, shows_psa=True, shows_psa_density=True)
    assert client.get(url("case", own)).json()["clinical"] == [
        ["PSA", "12.5 ng/mL"],
        ["PSA density", "0.25 ng/mL²"],
    ]
    Exam.objects.update(prostate_volume_ml=None)
    assert client.get(url("case", own)).json()["clinical"][1] == ["PSA density", "not known"]


def test_a_biparametric_study_sends_no_dce_and_no_study_sends_an_unused_series(client, study, own):
    Series.objects.filter(role="adc").update(role="ktrans")
    Series.objects.filter(role="dwi").update(role="other")
    ReadingForm.objects.create(study=study, protocol="biparametric")
    assert [series["role"] for series in client.get(url("case", own)).json()["series"]] == ["t2_axial"]
    assert client.get(url("volume", own, 1)).status_code == 404


def test_slices_are_sent_whole_and_nearest_first(client, own):
    Finding.objects.update(position_lps_mm=[25, 35, 8])
    indices, lengths = zip(*client.get(url("case", own)).json()["series"][0]["parts"], strict=True)
    content = np.frombuffer(client.get(url("volume", own, 0)).content, np.uint8)
    voxels = unpack_slices(np.split(content, np.cumsum(lengths)[:-1]), "uint16", 16, 16)
    assert indices == (3, 2, 4, 1, 0)
    assert np.array_equal(voxels, own.case.exam.series.first().volume().voxels[list(indices)])


def test_every_page_says_what_is_simulated(client, own):
    Exam.objects.update(is_simulated=True)
    assert all("the exams are phantoms" in page for page in everything_sent(client, own)[:3])


def test_what_a_coordinator_typed_stays_text(client, study, own):
    study.title = study.instructions = markup = '</script><img src="x">'
    study.save()
    ReadingForm.objects.create(study=study, own_questions=[{"text": markup, "choices": [markup, "b"]}])
    assert not any('<img src="x">' in page for page in everything_sent(client, own))


@pytest.mark.parametrize(
    "body",
    [
        "{",
        "[]",
        EDIT | {"writer": "a\0"},
        EDIT | {"number": -1},
        EDIT | {"base": 2**40},
        EDIT | {"answer": 1},
    ],
)
def test_a_malformed_save_gets_a_message(client, own, body):
    response = client.post(url("draft", own), body, "application/json")
    assert (response.status_code, own.revisions.count()) == (400, 0)
    assert "Reload the page" in response.json()["message"]
