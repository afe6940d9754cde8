import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from scipy.spatial.transform import Rotation

from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.radiomics.itk import centred_grid
from readerstudy.radiomics.regions import ball_mask, mask_region, outline_mask, track_region

TILT = Rotation.from_euler("xz", [25, 8], degrees=True).as_matrix()
T2 = centred_grid((0, 0, 0), (80, 70, 12), TILT * [[0.5], [0.6], [3]])
CUBIC = centred_grid((0, 0, 0), (41, 41, 41), np.eye(3))
SEEDS = st.integers(0, 10**6)


def on_slice(number, points):
    return T2.position_lps_mm([(*point, number) for point in points])


def test_a_track_along_an_axis_is_five_voxels_across():
    track = track_region(CUBIC, (0, 0, -5), (0, 0, 5))
    assert (track.corner, track.mask.shape, track.mask.sum()) == ((15, 19, 19), (11, 3, 3), 55)


@given(SEEDS)
def test_a_track_has_its_cylinders_volume_and_place_on_a_tilted_grid(seed):
    fine = centred_grid((0, 0, 0), (150, 150, 150), TILT * 0.2)
    middle, half = np.random.default_rng(seed).normal(size=(2, 3))
    half *= 8 / np.linalg.norm(half)
    track = track_region(fine, middle - half, middle + half)
    assert track.volume_ml == pytest.approx(np.pi * 16 / 1000, rel=0.03)
    assert track.positions_lps_mm().mean(axis=0) == pytest.approx(middle, abs=0.1)


def test_a_track_that_juts_out_keeps_what_is_inside():
    assert track_region(CUBIC, (0, 0, 10), (0, 0, 26)).mask.sum() == 5 * 11


@pytest.mark.parametrize(
    ("grid", "start", "end", "message"),
    [
        (CUBIC, (0, 0, 0), (0, 0, 1), "1.0 mm long"),
        (CUBIC, (0, 0, 0), (0, np.nan, 1), "mm long"),
        (CUBIC, (60, 0, 0), (60, 0, 9), "39.5 mm outside"),
        (T2, *on_slice(4.5, [(10, 10), (40, 10)]), "between the voxels"),
    ],
)
def test_a_track_without_voxels_is_refused(grid, start, end, message):
    with pytest.raises(InputError, match=message):
        track_region(grid, start, end)


@given(SEEDS)
def test_an_outline_holds_the_voxels_that_matplotlib_finds_inside_it(seed):
    random = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    points = (
        random.uniform(20, 60, 2) + random.uniform(4, 40, (12, 1)) * np.c_[np.cos(angles), np.sin(angles)]
    )
    voxels = outline_mask(T2, [on_slice(5, points)]).voxels
    inside = Path(points).contains_points(np.indices((70, 80)).reshape(2, -1)[::-1].T)
    np.testing.assert_array_equal(voxels[5].ravel(), inside)
    assert voxels.sum() == inside.sum()


def test_outlines_that_overlap_or_go_round_twice_leave_no_hole():
    square = np.array([(9.5, 9.5), (19.5, 9.5), (19.5, 19.5), (9.5, 19.5)])
    assert outline_mask(T2, [on_slice(2, [*square, *square])]).voxels.sum() == 100
    assert outline_mask(T2, [on_slice(2, square), on_slice(2, square[::-1] + 5)]).voxels.sum() == 175


@pytest.mark.parametrize(
    ("polygon", "message"),
    [
        (on_slice(2, [(1, 1), (9, 9)]), "three points"),
        ([[1, 2], [3, 4], [5, 7]], "three points"),
        (on_slice(2.5, [(1, 1), (9, 1), (9, 9)]), "not lie on a slice"),
        (on_slice(12, [(1, 1), (9, 1), (9, 9)]), "not lie on a slice"),
        (on_slice(2, [(1.1, 1.1), (1.4, 1.1), (1.4, 1.4)]), "no voxel"),
    ],
)
def test_an_unusable_outline_is_refused(polygon, message):
    with pytest.raises(InputError, match=message):
        outline_mask(T2, [polygon])


def test_a_mask_keeps_its_place_and_volume_on_another_grid():
    carried = mask_region(ball_mask(CUBIC, (3, -2, 1), 10), T2)
    assert carried.volume_ml == pytest.approx(4.19, rel=0.03)
    assert carried.positions_lps_mm().mean(axis=0) == pytest.approx((3, -2, 1), abs=0.2)


def test_a_flipped_crop_of_a_mask_is_the_same_region():
    mask = ball_mask(T2, (2, 1, 0), 7)
    grid = Grid.from_steps(
        (80, 70, 8), T2.position_lps_mm((0, 69, 2)), T2.affine[:3, :3].T * [[1], [-1], [1]]
    )
    carried = mask_region(Volume(mask.voxels[2:10, ::-1], grid), T2)
    np.testing.assert_array_equal(carried.to_volume().voxels, mask.voxels)


def test_an_empty_or_distant_mask_is_refused_by_name():
    with pytest.raises(InputError, match="The gland is empty"):
        mask_region(Volume(np.zeros((41, 41, 41)), CUBIC), T2, "gland")
    with pytest.raises(InputError, match="The gland covers no voxel"):
        mask_region(ball_mask(CUBIC, (0, 0, 0), 5), centred_grid((0, 0, 200), (9, 9, 9), np.eye(3)), "gland")
