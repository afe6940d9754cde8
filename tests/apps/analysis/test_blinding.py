import pytest
from django.core.management import call_command

from readerstudy.apps.analysis.models import Analysis
from readerstudy.apps.analysis.running import run, up_to_date_analysis
from readerstudy.apps.analysis.services import new_analysis
from readerstudy.apps.studies import services
from readerstudy.apps.truth.models import Exposure
from readerstudy.errors import InputError
from tests.support import studies
from tests.support.importing import no_progress

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return studies.read_all(studies.opened())


def test_no_page_or_download_shows_accuracy_until_that_person_unblinds(client, study):
    analysis = up_to_date_analysis(study, no_progress)
    colleague = studies.account("colleague", "is_statistician")
    services.add_to_team(study, colleague, studies.admin())
    addresses = [
        f"/analyses/{analysis.pk}/{end}" for end in ("figures/roc.svg", "files/ratings.csv", "plan/")
    ]
    addresses.append("/studies/study/report/")
    client.force_login(colleague)
    assert "AUC" not in client.get("/studies/study/results/").text
    assert {client.get(address).status_code for address in addresses} == {403}
    assert "Give the reason" in client.post("/studies/study/unblind/", {"reason": " "}, follow=True).text
    assert not Exposure.objects.exists()

    assert "The AUC" in client.post("/studies/study/unblind/", {"reason": "Safety board"}, follow=True).text
    assert {client.get(address).status_code for address in addresses} == {200}
    assert "By colleague, while reading was open. Reason: Safety board" in client.get(addresses[-1]).text
    assert Exposure.objects.filter(user=colleague).count() == 6
    client.force_login(studies.admin())
    assert client.get(addresses[0]).status_code == 403


@pytest.mark.parametrize("command", ["export_study", "report"])
def test_a_command_needs_a_reason_too(study, tmp_path, command):
    with pytest.raises(InputError, match="--unblind REASON"):
        call_command(command, "study", "--out", tmp_path / "out")
    assert not Analysis.objects.exists()
    call_command(command, "study", "--out", tmp_path / "out", "--unblind", "Asked for")
    assert study.unblindings.get().reason == "Asked for"


def test_other_settings_than_the_protocols_are_labelled_exploratory_everywhere(client, study):
    services.close_study(study, studies.admin())
    planned = up_to_date_analysis(study, no_progress)
    client.force_login(studies.admin())
    usual = client.get("/studies/study/results/").context["form"].initial
    client.post("/studies/study/results/", {k: v for k, v in usual.items() if v is not None} | {"seed": 5})
    studies.run_jobs()
    other = study.analyses.first()
    assert (planned.is_exploratory, other.is_exploratory) == (False, True)
    for address in ("/studies/study/results/", f"/analyses/{other.pk}/figures/roc.svg"):
        assert "Exploratory" in client.get(address).text
    assert "exploratory" in client.get(f"/analyses/{other.pk}/files/estimates.csv").text
    assert up_to_date_analysis(study, no_progress) == planned


def test_an_analysis_gives_the_same_numbers_when_run_again(study):
    first, again = up_to_date_analysis(study, no_progress), new_analysis(study, None, None)
    run(again, no_progress)
    assert (again.snapshot_digest, again.stored_result) == (first.snapshot_digest, first.stored_result)
