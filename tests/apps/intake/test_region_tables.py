import html

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.urls import reverse

from readerstudy.apps.intake import region_tables
from readerstudy.apps.intake.models import Upload
from readerstudy.apps.intake.views import regions
from readerstudy.apps.jobs.services import sweep
from readerstudy.apps.truth.models import Exposure, ReadyMeasures, Track
from readerstudy.errors import InputError
from tests.support import studies

pytestmark = pytest.mark.django_db

TRACKS = """patient,track,start,end,Gleason,PI-RADS,comment
cohort1,secret-a,25 35 1,25 35 11,3+4,4,secret words
cohort1,secret-a,25.5 35 1,25 35.5 11,,,
cohort1,b,30 30 6,,benign,,
cohort2,secret-a,20 30 6,30 30 6,3+3,,
"""


def send(kind, text):
    rows = region_tables.read(kind, text.encode())
    return [problem.message for problem in region_tables.apply(studies.cohort(), rows, None).problems()]


def described():
    return [
        (t.number, len(t.points_lps_mm), len(t.repeats), t.label, t.reported_category)
        for t in Track.objects.all()
    ]


@pytest.mark.parametrize("bytes_at_once", [0, regions.BYTES_AT_ONCE])
def test_tracks_points_and_repeats_enter_once_and_no_text_is_kept(client, monkeypatch, bytes_at_once):
    monkeypatch.setattr(regions, "BYTES_AT_ONCE", bytes_at_once)
    cohort = studies.filled_cohort(2)
    client.force_login(studies.admin())
    for added in (4, 0):
        posted = {"kind": "tracks", "table": SimpleUploadedFile("secret.csv", TRACKS.encode())}
        page = client.post(reverse("intake:region_tables", args=[cohort.slug]), posted)
        if not bytes_at_once:
            studies.run_jobs()
            sweep()
            assert not Upload.objects.filter(quarantined_at__isnull=False).exists()
            page = client.get(page["Location"])
        assert f"{added} of the table's 4 rows were added" in html.unescape(page.text)
    assert sorted(described()) == [
        (1, 2, 0, "Grade group 1", None),
        (1, 2, 1, "Grade group 2", 4),
        (2, 1, 0, "Benign", None),
    ]
    assert Exposure.objects.count() == 2
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            stored = str(cursor.fetchall())
            assert "secret" not in stored
            assert "cohort1" not in stored


def test_ends_may_come_as_six_columns_with_decimal_commas():
    studies.filled_cohort(1)
    assert send("tracks", "MRN;Tip X;Tip Y;Tip Z;Base X;Base Y;Base Z\ncohort1;25,5;35;1;25;35;11\n") == []
    assert Track.objects.get().points_lps_mm == [[25.5, 35, 1], [25, 35, 11]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("cohort1,c,-25 -35 1,-25 -35 11,,,", "fits only as RAS"),
        ("cohort1,c,25 30 6,25 30 7,,,", "it is 1.0 mm long"),
        ("cohort1,c,25 30,25 30 9,,,", "three numbers"),
        ("cohort1,c,,25 30 9,,,", "it has no start"),
        ("cohort1,secret-a,12 22 1,12 22 11,,,", "another needle's"),
        ("cohort1,c,25 35 11,25 35 1,4+4,,", "its truth conflicts"),
        ("cohort1,c,25 35 1,25 35 11,,2,", "its PI-RADS category conflicts"),
    ],
)
def test_a_faulty_row_holds_back_its_patient_alone(row, message):
    studies.filled_cohort(2)
    problems = send("tracks", TRACKS + row)
    assert any("row 6" in one and message in one for one in problems)
    assert described() == [(1, 2, 0, "Grade group 1", None)]


def test_features_join_their_finding_in_one_unit_and_a_later_table_corrects_them():
    studies.filled_cohort(3)
    table = "patient,ADC,ME,Reader 1,Reader 2\ncohort1,0.85,1.2,yes,\ncohort2,850,,no,1\ncohort3,8.5e-4,1,,\n"
    assert send("measures", table) == []
    assert [one.values["mean ADC"] for one in ReadyMeasures.objects.all()] == [850] * 3
    assert sorted(str(one.calls) for one in ReadyMeasures.objects.all()) == [
        "[False, True]",
        "[None, None]",
        "[True, None]",
    ]
    assert send("measures", "patient,ADC\ncohort1,700\n") == []
    assert {"mean ADC": 700} in [one.values for one in ReadyMeasures.objects.all()]
    assert "no such finding" in send("measures", "patient,position,ADC\ncohort1,12 22 3,700\n")[0]
    with pytest.raises(InputError, match="has no feature"):
        send("measures", "patient,colour\ncohort1,red\n")
