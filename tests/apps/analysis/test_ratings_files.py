import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from readerstudy.apps.analysis.models import Analysis, RatingsFile
from readerstudy.stats import Settings, analyze, plan_power
from readerstudy.tables.ratings import read_ratings
from tests.support import studies
from tests.support.studies import downloaded

pytestmark = pytest.mark.django_db
ODD_NAME = "_$x$<script>"


@pytest.fixture
def upload(client):
    client.force_login(studies.account("statistician", "is_statistician"))

    def post(content, lesions=None):
        files = {"file": SimpleUploadedFile("ratings", content)}
        response = client.post(
            "/ratings/", files | ({"lesions": SimpleUploadedFile("lesions", lesions)} if lesions else {})
        )
        studies.run_jobs()
        return client.get(response.url) if response.status_code == 302 else response

    return post


def table():
    rng = np.random.default_rng(0)
    lines = [
        f"{reader},{modality},MRN{case}x,MRN{case // 2},{case % 3 == 0},{rng.normal(case % 3 == 0):.3f}"
        for reader in ("A", "B", "C", "D")
        for modality in ("old", ODD_NAME)
        for case in range(60)
    ]
    return "\n".join(["reader,modality,case,patient,truth,score", *lines]).encode()


def test_an_upload_gives_the_engines_numbers_and_keeps_no_case_label(client, upload):
    page = upload(table())
    analysis = Analysis.objects.get()
    assert analysis.result == analyze(read_ratings(table(), "table"))
    assert "<script>" not in page.text
    for snapshot in (analysis.snapshot, RatingsFile.objects.get().snapshot):
        assert b"MRN" not in np.load(io.BytesIO(snapshot))["labels"].tobytes()
    figure = ElementTree.fromstring(client.get(f"/analyses/{analysis.pk}/figures/roc.svg").content)
    assert any(text.startswith(ODD_NAME) for text in figure.itertext())


def test_the_settings_reach_the_engine_and_bad_ones_are_explained(client, upload):
    page = upload(table())
    address, usual = (
        page.request["PATH_INFO"],
        {k: v for k, v in page.context["form"].initial.items() if v is not None},
    )
    assert "A margin goes with the claim" in client.post(address, usual | {"margin": 0.05}).text
    assert "spaces between" in client.post(address, usual | {"thresholds": "3,4"}).text
    client.post(address, usual | {"method": "or", "alpha": 0.1, "thresholds": "0 0.5", "algorithms": ["D"]})
    studies.run_jobs()
    ratings = read_ratings(table(), "table").with_algorithms(["D"])
    assert Analysis.objects.first().result == analyze(
        ratings, Settings(method="or", alpha=0.1, thresholds=(0, 0.5))
    )
    assert "Operating points" in client.get(address).text


def test_a_file_that_cannot_be_read_is_explained_and_not_kept(upload):
    assert "repeats row 2" in upload(b"reader,case,truth,score\nA,1,1,3\nA,1,1,4\n").text
    assert not RatingsFile.objects.exists()


def test_the_planning_page_plans_from_the_analysis(client, upload):
    upload(table())
    page = client.get(
        f"/analyses/{Analysis.objects.get().pk}/plan/?effect=0.1&readers=8&patients=200&target=0.9"
    )
    assert page.context["plan"] == plan_power(read_ratings(table(), "table"), 0.1, 8, 200, 0.9)
    assert "above 0" in client.get(f"/analyses/{Analysis.objects.get().pk}/plan/?effect=0&target=0.9").text


@pytest.mark.parametrize(
    ("name", "lesions"),
    [
        *(
            (name, None)
            for name in ("native/vandyke.lrc", "native/thompson_froc.xlsx", "kundel.csv", "asah.csv")
        ),
        *((name, None) for name in ("viper_screeninglowp.csv", "mitotic_clustered.csv", "hupse_cad.csv")),
        ("froc_zanca_marks.csv", "froc_zanca_truth.csv"),
    ],
)
def test_every_kind_of_public_study_gets_its_page_and_its_export(client, upload, real_data, name, lesions):
    page = upload(
        (real_data / "mrmc" / name).read_bytes(), lesions and (real_data / "mrmc" / lesions).read_bytes()
    )
    analysis = Analysis.objects.get()
    assert f"{analysis.result.estimates[0].estimate:.3f}" in page.text
    assert analysis.figures.count() >= 2
    assert (
        downloaded(client, f"/analyses/{analysis.pk}/files/export.zip")["Content-Type"] == "application/zip"
    )
    assert client.get(f"/analyses/{analysis.pk}/plan/").status_code == 200
    json.dumps(analysis.stored_result, allow_nan=False)
