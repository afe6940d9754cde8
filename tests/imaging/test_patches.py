from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.patches import Preprocessing, cut
from readerstudy.imaging.roles import Role

PREPROCESSING = Preprocessing(18, 9, dict.fromkeys([Role.ADC, Role.T2_SAGITTAL], (3, 9, 9)), (0, 100))
TILT = Rotation.from_euler("x", 25, degrees=True).as_matrix()
GRID = Grid.from_steps((40, 36, 12), (-30, 5, 10), TILT * np.array([[1.0], [1.0], [3.0]]))
MIDDLE = GRID.position_lps_mm((20.3, 17.6, 5.5))


def adc_patch(voxels, grid=GRID, position=MIDDLE, **scale):
    return cut({Role.ADC: Volume(voxels, grid, **scale)}, [position], PREPROCESSING)[0][Role.ADC]


def test_a_patch_is_centred_on_the_finding_and_follows_the_tilt_of_its_series():
    slices, rows, columns = np.indices((12, 36, 40))
    assert adc_patch(columns)[1, 4] * 39 == pytest.approx(20.3 + 2 * np.arange(-4, 5), abs=1e-3)
    assert adc_patch(rows)[1, :, 4] * 35 == pytest.approx(17.6 + 2 * np.arange(-4, 5), abs=1e-3)
    assert adc_patch(slices)[:, 0, 0] * 11 == pytest.approx([4.5, 5.5, 6.5], abs=1e-3)


@given(st.sampled_from(list(permutations(range(3)))), st.tuples(*[st.booleans()] * 3))
def test_the_order_and_direction_in_which_voxels_are_stored_do_not_matter(order, reversed_axes):
    voxels = np.random.default_rng(0).random((12, 36, 40))
    signs, size = np.where(reversed_axes, -1, 1), np.array(GRID.size)
    origin = GRID.position_lps_mm(np.where(reversed_axes, size - 1, 0))
    grid = Grid.from_steps(tuple(size[[*order]]), origin, (GRID.affine[:3, :3] * signs).T[[*order]])
    stored = voxels.T[:: signs[0], :: signs[1], :: signs[2]].transpose(order).T
    assert adc_patch(stored, grid) == pytest.approx(adc_patch(voxels), abs=1e-5)


def test_the_scanners_gain_and_a_failed_fit_do_not_matter():
    voxels = np.random.default_rng(0).random((12, 36, 40))
    voxels[5, 17, 20] = 0
    plain = adc_patch(voxels)
    assert adc_patch(voxels, slope=300, intercept=20) == pytest.approx(plain, abs=1e-5)
    voxels[5, 17, 20] = np.nan
    assert adc_patch(voxels) == pytest.approx(plain)


def test_equalised_values_become_the_normal_deviates_of_those_ranks():
    for rank, deviate in [(0, -3), (0.15866, -1), (0.5, 0), (0.97725, 2), (1, 3)]:
        volumes = {Role.ADC: Volume(np.full((12, 36, 40), rank), GRID)}
        (patches,) = cut(volumes, [MIDDLE], replace(PREPROCESSING, equalised=True))
        assert patches[Role.ADC] == pytest.approx(0.5 + deviate / 6, abs=1e-4)


def test_the_edge_repeats_beyond_the_volume():
    voxels = np.ones((12, 36, 40))
    voxels[-1, -1, -1] = 0
    assert adc_patch(voxels, position=GRID.position_lps_mm((0, 0, 0))) == pytest.approx(1)


def test_a_sequence_that_is_absent_or_misses_the_finding_gives_no_patch():
    volumes = {Role.ADC: Volume(np.zeros((12, 36, 40)), GRID)}
    inside, outside = cut(volumes, [MIDDLE, GRID.position_lps_mm((20, 18, 12))], PREPROCESSING)
    assert (list(inside), list(outside)) == ([Role.ADC], [])
    assert not inside[Role.ADC].any()
