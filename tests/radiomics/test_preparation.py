import numpy as np
import pytest

from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Volume
from readerstudy.radiomics.itk import centred_grid
from readerstudy.radiomics.preparation import bias_field, correct_bias, intensity_landmarks, prepare_t2
from readerstudy.radiomics.regions import ball_mask, mask_region

GRID = centred_grid((5, 10, -20), (64, 64, 10), np.diag([1.5, 1.5, 4]))
NO_FIELD = Volume(np.zeros((2, 2, 2), np.float32), centred_grid((0, 0, 0), (2, 2, 2), np.eye(3)))


def test_n4_removes_a_known_shading():
    _, rows, columns = np.indices((10, 64, 64))
    bright = (rows // 8 + columns // 8) % 2 == 0
    tissue = np.where(bright, 400, 100) + np.random.default_rng(0).normal(0, 4, bright.shape)
    shaded = Volume(tissue * np.exp((rows - 32) / 120), GRID)
    corrected = correct_bias(shaded, bias_field(shaded)).voxels[bright]
    assert shaded.voxels[bright].std() > 60
    assert corrected.std() < 15
    assert corrected.mean() == pytest.approx(400, rel=0.03)


def test_a_real_t2_on_another_scale_is_matched_to_the_same_image(exam):
    t2 = exam["t2_axial"]
    other = Volume(t2.voxels**0.8 * 9, t2.grid)
    own, matched = (prepare_t2(one, NO_FIELD, intensity_landmarks(t2)) for one in (t2, other))
    assert own.grid.spacing_mm == pytest.approx([1, 1, 1])
    assert own.voxels.mean() == pytest.approx(t2.voxels.mean(), rel=0.02)
    assert np.abs(own.voxels - matched.voxels).mean() < 3


def test_resampling_moves_nothing():
    ball = ball_mask(GRID, (15, 0, -18), 14)
    t2 = Volume(ball.voxels * 500.0 + np.random.default_rng(0).normal(100, 3, ball.voxels.shape), GRID)
    prepared = prepare_t2(t2, NO_FIELD, intensity_landmarks(t2))
    before, after = (mask_region(Volume(one.voxels > 350, one.grid), one.grid) for one in (t2, prepared))
    assert after.positions_lps_mm().mean(axis=0) == pytest.approx(
        before.positions_lps_mm().mean(axis=0), abs=0.2
    )


def test_a_blank_t2_is_refused():
    with pytest.raises(InputError, match="T2 image is blank"):
        bias_field(Volume(np.zeros((10, 64, 64)), GRID))
