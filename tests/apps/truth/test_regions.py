import numpy as np
import pytest

import cnn_service
from readerstudy.apps.cases.models import Finding
from readerstudy.apps.erasure.services import erase_patient
from readerstudy.apps.predictions.lesions import cut_lesions
from readerstudy.apps.truth import regions
from readerstudy.apps.truth.models import DrawnOutline, ReadyMeasures
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Volume
from readerstudy.imaging.image_files import write_volume
from readerstudy.imaging.roles import MaskKind, Role
from tests.support import studies
from tests.support.importing import import_images, no_progress

pytestmark = pytest.mark.django_db

# A voxel holds 12 cubic millimetres, and the finding lies between columns and rows 7 and 8 of slice 2.
VOXEL_ML = 0.012


def square(first, last, depth=2):
    """Around these columns and rows."""
    low, high = first - 0.5, last + 0.5
    return [
        [(10 + 2 * c, 20 + 2 * r, 3 * depth) for c, r in [(low, low), (high, low), (high, high), (low, high)]]
    ]


def measured():
    (lesion,) = cut_lesions(
        Finding.objects.all(), cnn_service.recipe_for("zone-classifiers"), no_progress
    ).values()
    return lesion


def test_measures_come_from_a_table_or_else_a_drawing_or_else_a_mask(tmp_path):
    exam, actor = studies.filled_cohort(1).exams.get(), studies.admin()
    finding, series = exam.findings.get(), exam.preferred_series()
    assert set(measured().missing.values()) == {
        "a lesion outline",
        "a gland outline or a prostate volume",
        "the PSA",
    }

    lesions, urine = np.zeros((2, 5, 16, 16), np.uint8)
    lesions[2, 7:9, 7:9], lesions[2, 9:14, 9:14], lesions[0, :2, :2], urine[4, 1, 1] = 1, 2, 1, 1
    for name, voxels in (("lesion", lesions), ("urine", urine)):
        write_volume(Volume(voxels, regions.t2_grid(exam)), tmp_path / f"cohort1_{name}.nii.gz")
    assert import_images(tmp_path) == []
    regions.save_outline(exam, MaskKind.GLAND, square(3, 12), actor)
    exam.psa_ng_ml = 6
    exam.save()
    t2, adc = (series[role].volume().values() for role in (Role.T2_AXIAL, Role.ADC))
    assert measured().measures == pytest.approx(
        {
            "mean ADC": adc[2, 7:9, 7:9].mean(),
            "T2 over urine": t2[2, 7:9, 7:9].mean() / t2[4, 1, 1],
            "tumour volume": 4 * VOXEL_ML,
            "gland volume": 100 * VOXEL_ML,
            "PSA density": 6 / (100 * VOXEL_ML),
        }
    )
    assert set(measured().missing.values()) == {"the DCE phases"}

    for repeat, last in ((1, 12), (1, 9), (2, 10)):
        regions.save_outline(exam, MaskKind.LESION, square(6, last), actor, finding, repeat)
    assert measured().measures["tumour volume"] == pytest.approx((16 + 25) / 2 * VOXEL_ML)
    ReadyMeasures.objects.create(finding=finding, values={"tumour volume": 3})
    assert measured().measures["tumour volume"] == 3

    erase_patient(exam.patient, actor)
    assert not DrawnOutline.objects.exists()
    assert not ReadyMeasures.objects.exists()


def test_an_outline_must_be_of_this_exams_finding_and_on_a_slice():
    first, second = studies.filled_cohort(2).exams.all()
    with pytest.raises(InputError, match="one of this exam's findings"):
        regions.save_outline(first, MaskKind.LESION, square(6, 9), studies.admin(), second.findings.get())
    with pytest.raises(InputError, match="does not lie on a slice"):
        regions.save_outline(first, MaskKind.GLAND, square(6, 9, depth=9), studies.admin())
    assert not DrawnOutline.objects.exists()
