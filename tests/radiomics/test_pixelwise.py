from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.feature import graycomatrix

from benchmarks.radiomics.peers import scikit_image_maps
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.radiomics.haralick import grey_levels, haralick_maps
from readerstudy.radiomics.maps import MAP_NAMES, pixel_features, slice_maps
from readerstudy.radiomics.pixelwise import NYUL_PERCENTILES, align, normalised, nyul_landmarks
from readerstudy.radiomics.regions import mask_region


def moved(volume, by_mm):
    grid = volume.grid
    return replace(volume, grid=Grid.from_steps(grid.size, grid.affine[:3, 3] + by_mm, grid.affine[:3, :3].T))


def aligned_with(exam, **changed):
    return align(*({**exam, **changed}[name] for name in ("t2_axial", "adc", "dwi", "gland")))


@pytest.fixture(scope="module")
def aligned(exam):
    return aligned_with(exam)


def test_the_field_is_140_mm_around_the_whole_gland(exam, aligned):
    gland = mask_region(exam["gland"], exam["gland"].grid)
    assert aligned.grid.size[:2] * aligned.grid.spacing_mm[:2] == pytest.approx([140, 140])
    assert aligned.gland.sum() == gland.mask.sum()
    assert np.linalg.norm(gland.positions_lps_mm().mean(axis=0) - aligned.grid.centre_lps_mm) < 4
    assert (aligned.dwi[aligned.gland].min(), aligned.dwi[aligned.gland].max()) == (0, 1)
    assert (aligned.adc.min(), aligned.adc.max()) == (0, 1)


@pytest.mark.parametrize("by_mm", [(4, 0, 0), (-2, 4, 2)])
def test_registration_undoes_a_movement_of_the_diffusion_series(exam, aligned, by_mm):
    again = aligned_with(exam, adc=moved(exam["adc"], by_mm), dwi=moved(exam["dwi"], by_mm))
    for name in ("adc", "dwi"):
        first, second = (getattr(one, name)[aligned.gland] for one in (aligned, again))
        assert np.corrcoef(first, second)[0, 1] > 0.99


def test_nyul_brings_another_scanners_t2_to_the_same_scale(aligned):
    standard = nyul_landmarks(aligned)
    own, other = normalised(aligned, standard), normalised(replace(aligned, t2=7 * aligned.t2**0.7), standard)
    assert np.percentile(other.t2, NYUL_PERCENTILES) == pytest.approx(standard, abs=0.002)
    assert np.abs(own.t2 - other.t2).mean() < 0.005


def test_a_series_that_is_elsewhere_or_blank_is_named(exam):
    with pytest.raises(InputError, match="The ADC map covers only 0% of the gland"):
        aligned_with(exam, adc=moved(exam["adc"], (0, 0, 200)))
    with pytest.raises(InputError, match="The DWI series is blank"):
        aligned_with(exam, dwi=Volume(exam["dwi"].voxels * 0, exam["dwi"].grid))


def test_a_pixels_features_are_those_of_the_whole_slice(aligned):
    exam = normalised(aligned, nyul_landmarks(aligned))
    where = exam.gland & (np.arange(len(exam.gland)) == 5)[:, None, None]
    whole = slice_maps(exam.t2[5], exam.adc[5], exam.dwi[5])
    assert len(whole) == len(set(MAP_NAMES)) == 64
    assert len({one.tobytes() for one in whole}) == 64
    np.testing.assert_allclose(pixel_features(exam, where), whole[:, where[5]].T, rtol=1e-5, atol=1e-6)
    np.testing.assert_array_equal(whole[MAP_NAMES.index("adc_intensity")], exam.adc[5])


@settings(max_examples=10)
@given(st.integers(1, 5), st.integers(1, 60), st.sampled_from([0, 0.1, 1.2]))
def test_texture_maps_equal_scikit_images_window_by_window(rows, columns, spread):
    image = np.random.default_rng(rows).random((rows, columns)) * spread
    np.testing.assert_allclose(haralick_maps(image)[:6], scikit_image_maps(image), atol=1e-9)


def test_shade_and_prominence_are_the_matrixs_central_moments():
    image = np.random.default_rng(0).random((9, 9)) ** 2
    counts = graycomatrix(grey_levels(image)[4:-4, 4:-4], [1], np.arange(4) * np.pi / 4, 16, symmetric=True)
    shares, sums = counts.sum(axis=(2, 3)) / counts.sum(), np.indices((16, 16)).sum(axis=0)
    expected = [(shares * (sums - (shares * sums).sum()) ** power).sum() for power in (3, 4)]
    assert haralick_maps(image)[6:, 4, 4] == pytest.approx(expected)
