import re
import zlib

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from readerstudy.apps.cases.models import AnatomyMask
from readerstudy.apps.cases.storage import writing_volumes
from readerstudy.apps.predictions.models import TrackScore
from readerstudy.apps.truth.models import DrawnOutline, Exposure, LesionMask, Track
from readerstudy.apps.truth.regions import LesionOutlines, anatomy_mask, t2_grid
from readerstudy.imaging.roles import MaskKind
from readerstudy.radiomics.regions import ball_mask
from tests.support.phantoms import phantom_cohort, trained
from tests.support.studies import admin, filled_cohort, run_jobs

pytestmark = pytest.mark.django_db
ENDS = [[20, 30, 3], [30, 38, 9]]


class Page:
    def __init__(self, client, exam):
        self.client, self.exam = client, exam
        self.url = reverse("drawing:state", args=[exam.pk])

    def post(self, action, **body):
        return self.client.post(self.url, {"action": action, **body}, "application/json")

    def draw(self, key, height, *polygons):
        lifted = [[[*point, height] for point in polygon] for polygon in polygons]
        return self.post("redraw", outline=key, on_slice=[0, 0, height], polygons=lifted)

    def state(self):
        return self.client.get(self.url).json()

    def outlines(self):
        return {one["key"]: one["polygons"] for one in self.state()["outlines"]}

    def import_ball(self, row, centre, radius):
        mask = ball_mask(t2_grid(self.exam), centre, radius)
        with writing_volumes(self.exam.patient) as writer:
            writer.write(row, mask).save()
        return mask.voxels


def square(side):
    """Of `side` voxels, which are 2 mm wide."""
    return [(19, 29), (19 + 2 * side, 29), (19 + 2 * side, 29 + 2 * side), (19, 29 + 2 * side)]


@pytest.fixture
def page(client):
    client.force_login(admin())
    return Page(client, filled_cohort(2).exams.first())


def test_seeing_the_outlines_is_recorded_as_seeing_the_truth(page):
    assert not Exposure.objects.exists()
    page.state()
    assert list(Exposure.objects.values_list("user", "patient")) == [(admin().pk, page.exam.patient_id)]


def test_the_page_gets_each_series_nearest_slice_first(page):
    url = reverse("drawing:page", args=[page.exam.pk])
    described = page.client.get(url).context["data"]["series"]
    assert [one["role"] for one in described] == ["t2_axial", "adc", "dwi"]
    first = zlib.decompress(page.client.get(f"{url}volumes/1/").content)
    assert first == zlib.decompress(page.exam.series.get(role="adc").packed_slices()[2])
    assert page.client.get(f"{url}volumes/3/").status_code == 404


def test_an_exam_without_t2_says_so(page):
    page.exam.series.filter(role="t2_axial").delete()
    assert (
        "has no axial T2" in page.client.get(reverse("drawing:page", args=[page.exam.pk]), follow=True).text
    )


def test_a_stroke_changes_its_own_slice_alone(page):
    page.draw("gland", 0, square(4))
    page.draw("gland", 6, square(3))
    listed = page.draw("gland", 6, square(2)).json()["lists"]["outlines"]
    assert anatomy_mask(page.exam, MaskKind.GLAND).voxels.sum(axis=(1, 2)).tolist() == [16, 0, 4, 0, 0]
    assert "0.24 ml on 2 slices" in listed
    assert "skips 1 slice" in listed
    page.draw("gland", 0)
    page.draw("gland", 6)
    assert not DrawnOutline.objects.exists()


def test_a_drawn_lesion_offers_a_repeat(page):
    assert list(page.outlines()) == ["gland", "urine", "lesion-1-1"]
    page.draw("lesion-1-1", 6, square(3))
    page.draw("lesion-1-2", 6, square(4))
    assert [one.mask.sum() for one in LesionOutlines(page.exam).of(page.exam.findings.get())] == [9, 16]
    assert list(page.outlines())[2:] == ["lesion-1-1", "lesion-1-2", "lesion-1-3"]


def test_correcting_an_imported_mask_keeps_its_other_slices_and_can_be_taken_back(page):
    imported = page.import_ball(AnatomyMask(exam=page.exam, kind="gland"), (25, 35, 6), 9)
    page.draw("gland", 6, square(2))
    corrected = anatomy_mask(page.exam, MaskKind.GLAND).voxels
    np.testing.assert_array_equal(np.delete(corrected, 2, axis=0), np.delete(imported, 2, axis=0))
    assert corrected[2].sum() == 4
    page.post("remove-outline", outline="gland")
    np.testing.assert_array_equal(anatomy_mask(page.exam, MaskKind.GLAND).voxels, imported)


def test_an_imported_lesion_goes_to_its_finding_and_one_at_no_finding_is_only_shown(page):
    page.import_ball(LesionMask(exam=page.exam), (25, 35, 6), 4)
    page.import_ball(LesionMask(exam=page.exam), (12, 22, 0), 2)
    assert {key: len(polygons) for key, polygons in page.outlines().items()} == {
        "gland": 0, "urine": 0, "lesion-1-1": 3, "other-0": 1,
    }  # fmt: skip
    assert page.draw("other-0", 6, square(2)).status_code == 400


def test_a_drawing_that_no_longer_fits_the_t2_says_so_and_can_be_removed(page):
    page.draw("lesion-1-1", 6, square(3))
    DrawnOutline.objects.update(polygons=[[[*point, 4.5] for point in square(3)]])
    assert "does not lie on the axial T2" in page.state()["lists"]["outlines"]
    assert "Remove it first" in page.draw("lesion-1-1", 6, square(3)).json()["message"]
    page.post("remove-outline", outline="lesion-1-1")
    assert not DrawnOutline.objects.exists()


@pytest.mark.parametrize(
    ("polygon", "message"),
    [(square(0.1), "holds no voxel"), (square(3)[:2], "three points"), ([(1e9, 0)] * 3, "not understood")],
)
def test_a_refused_stroke_loses_nothing(page, polygon, message):
    page.draw("urine", 0, square(3))
    page.draw("urine", 3, square(3))
    before = page.outlines()
    assert message in page.draw("urine", 3, polygon).json()["message"]
    assert page.outlines() == before


def test_a_track_is_added_retraced_and_removed_in_its_own_exam_alone(page):
    (track,) = page.post("place-track", ends=ENDS).json()["tracks"]
    assert track["points"] == ENDS
    assert (
        "traced 2 times" in page.post("place-track", ends=ENDS, track=track["id"]).json()["lists"]["tracks"]
    )
    assert "0.0 mm long" in page.post("place-track", ends=[ENDS[0]] * 2).json()["message"]
    other = Page(page.client, page.exam.cohort.exams.last())
    assert other.post("remove-track", track=track["id"]).status_code == 404
    page.post("remove-track", track=track["id"])
    assert not Track.objects.exists()


def test_queries_do_not_grow_with_outlines_and_tracks(page):
    counts = []
    for repeat in (1, 2, 3):
        page.draw(f"lesion-1-{repeat}", 6, square(3))
        page.post("place-track", ends=ENDS)
        with CaptureQueriesContext(connection) as queries:
            page.state()
        counts.append(len(queries))
    assert len(set(counts)) == 1


def test_a_training_patient_is_scored_by_an_unseeing_fold_and_a_missing_gland_is_named(client):
    cohort = phantom_cohort()
    biopsy, detector = trained("simulated-biopsy", cohort), trained("pixelwise", cohort)
    client.force_login(admin())
    page = Page(client, cohort.exams.first())
    track = Track.objects.filter(exam=page.exam).first()
    assert page.post("score-track", track=track.pk, model=detector.pk).status_code == 404
    assert page.post("score-track", track=track.pk, model=biopsy.pk).json()["is_busy"]
    page.exam.anatomy_masks.filter(kind="gland").delete()
    page.post("map", model=detector.pk)
    run_jobs()

    state = page.state()
    assert (state["is_busy"], state["maps"]) == (False, [])
    assert f"<output>{TrackScore.objects.get().value:.2f}</output>" in state["lists"]["tracks"]
    assert "From the fold that left this patient out" in state["lists"]["tracks"]
    assert re.search(r'class="bad">[^<]*gland', state["lists"]["maps"])
    assert client.get(reverse("drawing:overlay", args=[page.exam.pk, detector.pk])).status_code == 404
