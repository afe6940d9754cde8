import numpy as np
import pytest

from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Volume
from readerstudy.radiomics import measures
from readerstudy.radiomics.itk import centred_grid
from readerstudy.radiomics.regions import ball_mask

T2 = centred_grid((0, 0, 0), (120, 120, 15), np.diag([0.5, 0.5, 3]))
COARSE = centred_grid((0, 0, 0), (30, 30, 15), np.diag([2, 2, 3]))
LESION, URINE = ball_mask(T2, (0, 0, 0), 5), ball_mask(T2, (0, -20, 9), 4)


def phases(tissue, lesion):
    inside = ball_mask(COARSE, (0, 0, 0), 7).voxels
    return [Volume(np.where(inside, own, other), COARSE) for other, own in zip(tissue, lesion, strict=True)]


def test_mean_adc_weighs_coarse_voxels_by_their_share_of_the_outline():
    halves = np.where(np.arange(30) < 15, 300, 500) * np.ones((15, 30, 1))
    assert measures.mean_adc(Volume(halves, COARSE, slope=2), LESION) == pytest.approx(800)
    within_one_voxel = ball_mask(T2, (0.25, 0.25, 0), 0.1)
    assert measures.mean_adc(Volume(halves, COARSE), within_one_voxel) == 500


def test_t2_is_divided_by_urine():
    t2 = Volume(50 + 150.0 * LESION.voxels + 750.0 * URINE.voxels, T2)
    assert measures.t2_over_urine(t2, LESION, URINE) == pytest.approx(0.25)


def test_the_real_glands_volume_is_its_voxels(exam):
    assert measures.volume_ml(exam["gland"]) == pytest.approx(exam["gland"].voxels.sum() * 0.75e-3)


def test_enhancement_is_timed_by_the_surroundings_whatever_the_order_of_the_phases():
    series = phases(tissue=[100, 100, 120, 180, 200, 200], lesion=[90, 110, 105, 130, 220, 250])
    found = measures.enhancement(series[::-1], [50, 40, 30, 20, 10, 0], LESION)
    assert (found.early, found.maximum) == pytest.approx((1.3, 1.5))


@pytest.mark.parametrize(
    ("series", "message"),
    [
        (phases([100], [100]), "needs the phases"),
        (phases([100, 101], [100, 101]), "does not enhance"),
        (phases([0, 100], [0, 100]), "without subtraction"),
    ],
)
def test_a_series_that_shows_no_enhancement_is_refused(series, message):
    with pytest.raises(InputError, match=message):
        measures.enhancement(series, range(len(series)), LESION)


def test_a_series_that_misses_the_outline_is_named():
    adc = Volume(np.ones((15, 30, 30)), centred_grid((0, 0, 60), (30, 30, 15), np.diag([2, 2, 3])))
    with pytest.raises(InputError, match="The ADC map covers only 0% of the lesion outline"):
        measures.mean_adc(adc, LESION)
