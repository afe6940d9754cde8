import io

import numpy as np
import pytest
from PIL import Image

from readerstudy.apps.cases.models import Exam, Finding, Series
from readerstudy.imaging.thumbnails import FINDING_COLOUR
from tests.support import exams
from tests.support.importing import import_images, import_table
from tests.support.studies import admin

pytestmark = pytest.mark.django_db


@pytest.fixture
def page(client, tmp_path):
    unknown = exams.series(
        number=5, voxels=np.full((5, 16, 16), 1200), RescaleSlope=0.001, RescaleIntercept=0
    )
    import_images(exams.write(exams.exam() + exams.series(number=4, **exams.T2) + unknown, tmp_path))
    import_table(f"patient,position,zone,truth\n123,{exams.INSIDE},PZ,yes\n")
    client.force_login(admin())
    return f"/cohorts/cohort/exams/{Exam.objects.get().pk}/"


def in_use():
    return {role: series.number for role, series in Exam.objects.get().preferred_series().items()}


def test_the_repeat_of_a_t2_is_used_until_the_coordinator_chooses_the_first(client, page):
    assert in_use()["t2_axial"] == 4
    client.post(f"{page}series/{Series.objects.get(number=1).pk}/", {"role": "t2_axial", "use": ""})
    assert in_use()["t2_axial"] == 1


def test_a_corrected_role_takes_effect_with_its_unit(client, page):
    client.post(f"{page}series/{Series.objects.get(number=2).pk}/", {"role": "other"})
    assert "missing a sequence: ADC" in client.get(page).text
    client.post(f"{page}series/{Series.objects.get(number=5).pk}/", {"role": "adc"})
    assert in_use()["adc"] == 5
    assert Series.objects.get(number=5).volume().values() == pytest.approx(1200)


def test_an_exam_is_excluded_only_for_a_listed_reason(client, page):
    client.post(f"{page}exclusion/", {"exclusion": "he asked"})
    assert Exam.objects.get().exclusion == ""
    assert (
        "Excluded: poor image quality"
        in client.post(f"{page}exclusion/", {"exclusion": "quality"}, follow=True).text
    )


def test_a_wrong_finding_can_be_removed_and_imported_again(client, page):
    client.post(f"{page}findings/1/remove/")
    assert import_table(f"patient,position,zone,truth\n123,{exams.INSIDE},TZ,no\n") == []
    assert Finding.objects.get().zone == "TZ"


def test_a_thumbnail_rings_the_finding_at_its_centre(client, page):
    picture = np.array(
        Image.open(io.BytesIO(client.get(f"{page}series/{Series.objects.first().pk}.png").content))
    )
    rows, columns = np.nonzero((picture == FINDING_COLOUR).all(axis=2))
    assert np.median(np.hypot(rows - 159.5, columns - 159.5)) == pytest.approx(14.5, abs=1)
