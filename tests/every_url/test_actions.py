"""What a coordinator does to a whole study or cohort takes no more queries for more cases."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support import exams, studies

pytestmark = pytest.mark.django_db


def queries_of_each_action(client, name, patients):
    study = studies.draft(name, source=studies.filled_cohort(patients, name))
    client.force_login(studies.admin())
    counts = {}

    def act(address, **data):
        with CaptureQueriesContext(connection) as queries:
            response = client.post(address, data)
        assert "notice error" not in client.get(response.get("Location") or response.json()["next"]).text
        counts[len(counts), address.rsplit("/", 2)[1]] = len(queries)
        return response

    here = f"/studies/{name}/"
    act(here + "cases/sample/", size=patients)
    act(here + "cases/pick/", case=[case.subject_id for case in study.cases.all()])
    rows = "".join(f"{name}{number},{exams.INSIDE},4\n" for number in range(1, patients + 1))
    table = SimpleUploadedFile("table.csv", f"patient,position,PI-RADS\n{rows}".encode())
    act(act(f"/cohorts/{name}/uploads/", table=table).json()["next"] + "table/")
    act(here + "status/", change="open")
    studies.read_all(study)
    act(here + "readers/invite/", name="Newcomer", years_of_experience=1, group="experienced")
    act(here + "cases/truth/", case=study.cases.first().pk, reason="A revised report")
    act(here + "status/", change="close")
    act(here + "lock/sign/", password=studies.PASSWORD)
    pseudonym = study.cases.first().exam.patient.pseudonym
    act(f"/patients/{pseudonym}/erase/", pseudonym=pseudonym)
    return counts


def test_no_action_takes_more_queries_for_more_cases(client):
    few, many = queries_of_each_action(client, "few", 4), queries_of_each_action(client, "many", 12)
    assert {action: (count, many[action]) for action, count in few.items() if many[action] > count} == {}
