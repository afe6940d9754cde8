import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy.spatial.transform import Rotation

from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.image_files import write_volume
from readerstudy.imaging.packing import pack_slices, unpack_slices
from tests.support import exams
from tests.support.importing import read


def triples(low, high):
    return st.tuples(*[st.floats(low, high)] * 3).map(np.array)


@st.composite
def grids(draw):
    axes = Rotation.from_euler("xyz", draw(triples(-35, 35)), degrees=True).as_matrix()
    size = draw(st.tuples(*[st.integers(3, 6)] * 3))
    return Grid.from_steps(size, draw(triples(-200, 200)), axes * draw(triples(0.3, 5))[:, None])


@given(grids(), triples(-5, 10))
def test_index_and_position_are_inverses(grid, index):
    assert grid.index(grid.position_lps_mm(index)) == pytest.approx(index, abs=1e-8)


@given(grids(), st.floats(0, 50))
def test_distance_outside_is_measured_from_the_outer_face(grid, beyond_mm):
    position = grid.position_lps_mm((1, 1, -0.5)) - beyond_mm * grid.directions[2]
    assert grid.distance_outside_mm(position) == pytest.approx(beyond_mm, abs=1e-8)


@given(grids())
def test_a_crop_lies_on_its_grid_and_a_shifted_copy_does_not(grid):
    steps = grid.affine[:3, :3].T
    flipped_crop = Grid.from_steps((2, 2, 2), grid.position_lps_mm((1, 2, 0)), steps * [[1], [-1], [1]])
    assert flipped_crop.lies_on(grid)
    assert not Grid.from_steps((2, 2, 2), grid.position_lps_mm((0.5, 0, 0)), steps).lies_on(grid)
    assert not Grid.from_steps((2, 2, 2), grid.position_lps_mm((0, 0, 0)), steps * 2).lies_on(grid)


@given(grid=grids())
def test_dicom_slices_in_any_order_give_the_geometry_that_itk_reads(grid, tmp_path_factory):
    voxels = np.arange(np.prod(grid.size)).reshape(grid.size[::-1])
    images = exams.series(voxels=voxels, **exams.T2)
    for index, image in enumerate(images):
        image.ImageOrientationPatient = [f"{value:.10f}" for value in grid.directions[:2].flat]
        image.PixelSpacing = [f"{value:.10f}" for value in grid.spacing_mm[1::-1]]
        image.ImagePositionPatient = [f"{value:.8f}" for value in grid.position_lps_mm((0, 0, index))]
    folder = exams.write(images, tmp_path_factory.mktemp("series"))
    volume = read(folder)[0][0].series[0].volume
    itk = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))
    assert np.array_equal(volume.voxels, voxels)
    assert volume.grid.position_lps_mm((2, 1, 2)) == pytest.approx(
        itk.TransformIndexToPhysicalPoint((2, 1, 2)), abs=1e-3
    )


@given(
    grid=grids(),
    flips=st.tuples(*[st.sampled_from([1, -1])] * 3),
    suffix=st.sampled_from(["nii.gz", "mha", "mhd"]),
)
def test_a_volume_file_keeps_each_value_at_its_position_however_its_axes_run(
    grid, flips, suffix, tmp_path_factory
):
    grid = Grid.from_steps(grid.size, grid.affine[:3, 3], grid.affine[:3, :3].T * np.array(flips)[:, None])
    voxels = np.arange(np.prod(grid.size), dtype=np.int16).reshape(grid.size[::-1])
    folder = tmp_path_factory.mktemp("volume")
    write_volume(Volume(voxels, grid), folder / f"7_t2w.{suffix}")
    volume = read(folder)[0][0].series[0].volume
    index = volume.grid.index(grid.position_lps_mm((2, 1, 0)))
    assert index == pytest.approx(np.rint(index), abs=1e-3)
    assert volume.voxels[*np.rint(index).astype(int)[::-1]] == voxels[0, 1, 2]


@given(
    arrays.arrays(
        st.sampled_from(["u1", "<i2", ">u2", "i4", "f4", "f8"]), arrays.array_shapes(min_dims=3, max_dims=3)
    )
)
def test_packing_loses_nothing(voxels):
    unpacked = unpack_slices(pack_slices(voxels), voxels.dtype.name, *voxels.shape[1:])
    assert np.array_equal(unpacked, voxels, equal_nan=True)
