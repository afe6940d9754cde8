import pytest
from django.apps import apps
from django.core.files.storage import default_storage

from readerstudy.apps.analysis.running import up_to_date_analysis
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Patient
from readerstudy.apps.conduct.verification import faults
from readerstudy.apps.studies.models import Assignment
from tests.support import studies
from tests.support.importing import no_progress

pytestmark = pytest.mark.django_db


def test_an_erased_patient_is_gone_and_the_study_and_the_trail_stay_sound(
    client, django_capture_on_commit_callbacks
):
    study = studies.read_all(studies.opened())
    up_to_date_analysis(study, no_progress)
    patient = study.cases.get(number=3).exam.patient
    address = f"/patients/{patient.pseudonym}/erase/"
    client.force_login(studies.admin())
    assert "Nothing was erased" in client.post(address, {"pseudonym": "P-OTHER"}).text
    with django_capture_on_commit_callbacks(execute=True):
        client.post(address, {"pseudonym": patient.pseudonym})

    stored = "".join(str(list(model._base_manager.values())) for model in apps.get_models())
    assert not any(trace in stored for trace in (patient.pseudonym, patient.key, patient.number_key))
    assert not default_storage.exists(f"volumes/{patient.pseudonym}")
    assert sorted(Assignment.objects.values_list("position", flat=True)) == sorted([1, 2, 3, 4, 5] * 2)
    assert list(faults(trail.current_head())) == []
    assert not study.analyses.exists()
    assert up_to_date_analysis(study, no_progress).result.counts.patients == 5


def test_a_coordinator_cannot_erase_readings_from_another_teams_study(client):
    patient = studies.opened().cases.first().exam.patient
    client.force_login(studies.account("outsider", "is_coordinator"))
    assert (
        "not on"
        in client.post(f"/patients/{patient.pseudonym}/erase/", {"pseudonym": patient.pseudonym}).text
    )
    assert Patient.objects.count() == 6
