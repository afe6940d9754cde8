import csv
from itertools import product

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from benchmarks.radiomics.exams import random_tracks
from benchmarks.radiomics.peers import comparable, pyradix_features
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.radiomics.features import FEATURE_NAMES, SHAPE_NAMES, extract
from readerstudy.radiomics.itk import resampled, respaced, to_image
from readerstudy.radiomics.regions import ball_mask, mask_region, track_region

GRID = Grid.from_steps((6, 6, 6), (0, 0, 0), np.diag([0.7, 1.1, 3]))
Z, Y, X = np.indices((6, 6, 6))
IMAGE = Volume((Z * 7 + Y * Y * 3 + X * 5 + X * Y) % 11 * 12, GRID)
MASKS = arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=6), fill=st.nothing()).filter(np.any)

# The IBSI's tag of each feature, in the order of FEATURE_NAMES. It does not define those marked "-".
SIZE_TAGS = (
    "{0}e {0}lge {0}hge {1}e {1}lge {1}hge lg{2}e hg{2}e gl_var {3}_var {3}_entr glnu {3}nu {3}nu_norm"
)
IBSI_TAGS = {
    "morph_{}": "pca_elongation pca_flatness pca_least_axis pca_maj_axis - - - diam volume pca_min_axis "
    "sphericity area_mesh av vol_approx",
    "{}": "stat_p10 stat_p90 stat_energy ih_entropy stat_iqr stat_kurt stat_max stat_mad stat_mean "
    "stat_median stat_min stat_range stat_rmad stat_rms stat_skew - ih_uniformity stat_var",
    "cm_{}_3D_avg": "auto_corr clust_prom clust_shade clust_tend contrast corr diff_avg diff_entr diff_var "
    "inv_diff inv_diff_mom inv_diff_mom_norm inv_diff_norm info_corr1 info_corr2 inv_var joint_avg energy "
    "joint_entr - joint_max sum_avg sum_entr joint_var",
    "ngl_{}_3D": SIZE_TAGS.format("ld", "hd", "c", "dc"),
    "rlm_{}_3D_avg": SIZE_TAGS.format("sr", "lr", "r", "rl") + " glnu_norm r_perc",
    "szm_{}_3D": SIZE_TAGS.format("sz", "lz", "z", "zs") + " glnu_norm z_perc",
    "ngt_{}_3D": "busyness coarseness complexity contrast strength",
}


def region(mask):
    return mask_region(Volume(np.pad(mask, [(0, 6 - side) for side in mask.shape]), GRID), GRID)


def named(image, one, bin_width=25):
    names = (name.removeprefix("original_") for name in FEATURE_NAMES)
    return dict(zip(names, extract(image, [one], bin_width)[0], strict=True))


def assert_equals_oracle(image, regions, bin_width=25):
    compared = np.array([comparable(one) for one in regions])
    ours, theirs = extract(image, regions, bin_width), pyradix_features(image, regions, bin_width)()
    for name, own, other, rows in zip(FEATURE_NAMES, ours.T, theirs.T, compared.T, strict=True):
        np.testing.assert_allclose(own[rows], other[rows], rtol=1e-6, atol=1e-7, err_msg=name)
    return compared.all(axis=1).mean()


def test_the_ibsi_digital_phantom_is_met(real_data):
    folder = real_data / "ibsi" / "digital-phantom"
    grid = Grid.from_steps((5, 4, 4), (0, 0, 0), 2 * np.eye(3))
    image, mask = (
        Volume(sitk.GetArrayFromImage(sitk.ReadImage(folder / name)), grid)
        for name in ("phantom.nii.gz", "mask.nii.gz")
    )
    values = named(image, mask_region(mask, grid), bin_width=1)
    # Where pyradiomics' conventions differ: the IBSI's kurtosis is the excess, and its covariance a sample's.
    values["firstorder_Kurtosis"] -= 3
    for axis in ("Least", "Minor", "Major"):
        values[f"shape_{axis}AxisLength"] *= np.sqrt(74 / 73)
    with (folder / "reference_values_digital_phantom.csv").open(encoding="utf-8-sig") as file:
        rows = {row["tag"]: row for row in csv.DictReader(file)}
    tags = [(form, word) for form, words in IBSI_TAGS.items() for word in words.split()]
    defined = {
        name: rows[form.format(word)] for name, (form, word) in zip(values, tags, strict=True) if word != "-"
    }
    assert len(defined) == 102
    for name, row in defined.items():
        # The values are published to three figures, and some with no tolerance.
        error = abs(float(f"{values[name]:.3g}") - float(row["reference value"]))
        assert error <= float(row["tolerance"]) + 1e-12, name


@pytest.mark.parametrize("bin_width", [25, 7.5])
def test_real_lesions_and_glands_equal_the_oracle(exam, bin_width):
    t2 = exam["t2_axial"]
    balls = [ball_mask(t2.grid, start, 6) for start, _ in random_tracks(exam["gland"], 5)]
    regions = [mask_region(mask, t2.grid) for mask in (exam["lesion"], *balls, exam["gland"])]
    assert assert_equals_oracle(t2, regions, bin_width) == 1


def test_tracks_on_a_real_t2_equal_the_oracle(exam):
    image = resampled(to_image(exam["t2_axial"]), respaced(exam["t2_axial"].grid, 1))
    tracks = [track_region(image.grid, *ends) for ends in random_tracks(exam["gland"], 250)]
    assert assert_equals_oracle(image, tracks) > 0.85


def test_every_filling_of_a_cube_has_the_oracles_mesh():
    cubes = [np.reshape(bits, (2, 2, 2)) for bits in product((0, 1), repeat=8) if sum(bits) > 1]
    assert_equals_oracle(IMAGE, [region(cube) for cube in cubes])


@given(MASKS.filter(lambda mask: mask.sum() > 2))
def test_ragged_regions_with_negative_values_equal_the_oracle(mask):
    assert_equals_oracle(Volume(IMAGE.voxels - 60, GRID), [region(mask)])


@pytest.mark.parametrize(
    ("mask", "expected"),
    [
        (Z == Y, [4.56666667, 0.49238063, -0.16501295, 2.66192377, 0.90972222]),
        ((Z == X) & (Y < 2), [4.34166667, 0.92815125, -0.55011173, 2.22843888, 0.91666667]),
        ((Z == 2) & (Y == 3), [5.2, 1.0, -0.52124737, 2.25162917, 1.0]),
        ((Z == 2) & (X % 2 == 0), [3.73333333, 0.72516868, -0.34264862, 2.19992259, 0.97222222]),
    ],
)
def test_thin_regions_have_the_values_that_pyradiomics_3_0_1_gave(mask, expected):
    values = named(IMAGE, region(mask))
    names = ("glcm_Contrast", "glcm_MCC", "glcm_Imc1", "glrlm_RunEntropy", "glrlm_RunPercentage")
    assert [values[name] for name in names] == pytest.approx(expected, rel=1e-6)


@given(st.lists(MASKS, min_size=2, max_size=5))
def test_a_regions_features_are_finite_and_the_same_in_any_company(masks):
    regions = [region(mask) for mask in masks]
    together = extract(IMAGE, regions)
    assert np.isfinite(together).all()
    np.testing.assert_allclose(together, [extract(IMAGE, [one])[0] for one in regions], rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("mask", [np.ones((1, 1, 1), bool), np.ones((3, 4, 5), bool)])
def test_a_single_voxel_and_a_flat_region_have_no_texture(mask):
    values = named(Volume(np.full((6, 6, 6), 0.1), GRID), region(mask))
    for name in (
        "firstorder_Variance",
        "firstorder_Skewness",
        "glcm_Contrast",
        "glcm_Imc2",
        "ngtdm_Busyness",
    ):
        assert values[name] == 0
    assert (values["glcm_Correlation"], values["glcm_MCC"], values["ngtdm_Coarseness"]) == (1, 1, 1e6)


def test_stored_values_are_rescaled():
    whole = [region(X >= 0)]
    rescaled = extract(Volume(IMAGE.voxels, GRID, slope=2, intercept=-30), whole)
    np.testing.assert_array_equal(rescaled, extract(Volume(IMAGE.voxels * 2 - 30, GRID), whole))


def test_there_are_107_names_and_no_regions_give_no_rows():
    assert (len(set(FEATURE_NAMES)), len(SHAPE_NAMES), extract(IMAGE, []).shape) == (107, 14, (0, 107))


@pytest.mark.parametrize(
    ("voxels", "bin_width", "message"),
    [
        (IMAGE.voxels, 0, "above zero"),
        (IMAGE.voxels, np.nan, "above zero"),
        (IMAGE.voxels, 0.01, "12,001 grey levels"),
        (np.where(X == 3, np.nan, 1), 25, "not numbers"),
    ],
)
def test_what_cannot_be_binned_is_refused(voxels, bin_width, message):
    with pytest.raises(InputError, match=message):
        extract(Volume(voxels, GRID), [region(X >= 0)], bin_width)
