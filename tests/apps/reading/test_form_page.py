import pytest
from django.urls import reverse

from readerstudy.apps.reading.models import ReadingForm
from readerstudy.apps.reading.results import analysed_answer
from readerstudy.apps.studies import services
from tests.support import studies

pytestmark = pytest.mark.django_db

URL = reverse("reading:form", args=["study"])


@pytest.fixture
def study(client):
    study = studies.draft(source=studies.filled_cohort(2), readers=1)
    client.force_login(studies.admin())
    return study


def save(client, **fields):
    return client.post(URL, {"protocol": "multiparametric", "analysed_answer": "category"} | fields)


def test_questions_are_kept_as_typed_with_yes_as_the_higher_score(client, study):
    save(
        client,
        text1="<b>Pattern 4?</b>",
        choices1="yes\r\n no \r\n",
        text2="Stage",
        choices2="T2\n\nT3a\nT3b",
    )
    assert [it.choices for it in ReadingForm.of(study).questions] == [("no", "yes"), ("T2", "T3a", "T3b")]
    assert "<b>Pattern" not in client.get(URL).text


def test_the_analysed_question_stays_so_when_one_before_it_is_removed(client, study):
    save(client, text1="First?", text2="Second?")
    save(client, text2="Second?", analysed_answer="q2")
    assert analysed_answer(ReadingForm.of(study)).label == "Second?"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"analysed_answer": "confidence"}, "would not be asked"),
        ({"analysed_answer": "dce", "protocol": "biparametric"}, "would not be asked"),
        ({"text1": "Stage", "choices1": "T2, T3"}, "one on each line"),
        ({"choices1": "a\nb"}, "have no question"),
    ],
)
def test_a_form_that_could_not_be_answered_or_analysed_is_refused(client, study, fields, message):
    assert message in save(client, **fields).text
    assert not ReadingForm.objects.exists()


def test_only_a_coordinator_of_the_team_changes_it_and_only_in_a_draft(client, study):
    statistician = studies.account("statistician", "is_statistician")
    services.add_to_team(study, statistician, studies.admin())
    outsider = studies.account("outsider", "is_coordinator")
    for user, statuses in (
        (statistician, (200, 403)),
        (outsider, (404, 404)),
        (study.readers.get().user, (403, 403)),
    ):
        client.force_login(user)
        assert (client.get(URL).status_code, save(client).status_code) == statuses
    services.open_study(study, studies.admin())
    client.force_login(studies.admin())
    save(client, shows_psa="on")
    assert not ReadingForm.objects.exists()
