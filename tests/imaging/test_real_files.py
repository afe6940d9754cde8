import zipfile

import numpy as np
import pytest
import SimpleITK as sitk

from readerstudy.imaging.incoming import fingerprint
from tests.support.importing import read


@pytest.fixture(scope="module")
def original_adc(real_data, tmp_path_factory):
    """As ITK reads it."""
    folder = tmp_path_factory.mktemp("adc")
    zipfile.ZipFile(real_data / "dicom-variety/prostatex-adc-implicit-le.zip").extractall(folder)
    return sitk.ReadImage(
        sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(next(folder.rglob("*.dcm")).parent))
    )


@pytest.mark.parametrize(
    "name",
    [
        *("implicit-le.zip", "jpeg-lossless.zip", "jpegls-lossless.zip", "jpeg2000-lossless.zip", "rle.zip"),
        "enhanced-multiframe.dcm",
    ],
)
def test_every_encoding_gives_the_same_volume(real_data, original_adc, name):
    (exam,), _ = read(real_data / f"dicom-variety/prostatex-adc-{name}")
    (series,) = exam.series
    assert series.role == "adc"
    assert np.array_equal(series.volume.values(), sitk.GetArrayFromImage(original_adc))
    expected = original_adc.TransformIndexToPhysicalPoint((80, 120, 18))
    assert series.volume.grid.position_lps_mm((80, 120, 18)) == pytest.approx(expected, abs=1e-3)


def test_a_fingerprint_outlasts_recompression(real_data):
    names = [
        "prostatex-adc-rle.zip",
        "prostatex-adc-enhanced-multiframe.dcm",
        "toshiba-adc-no-description.zip",
    ]
    first, converted, other = (
        read(real_data / "dicom-variety" / name)[0][0].series[0].volume for name in names
    )
    assert fingerprint(first) == fingerprint(converted) != fingerprint(other)


@pytest.mark.parametrize(
    ("name", "roles"),
    [
        ("ge-prostate-adc-with-seg.zip", ["adc"]),
        ("toshiba-adc-no-description.zip", ["adc"]),
        ("siemens-prostate-3d-t2.zip", ["t2_axial"]),
        ("siemens-mosaic-dwi.dcm", []),
        ("philips-jpeg2000-lossy.dcm", []),
    ],
)
def test_other_vendors_roles(real_data, name, roles):
    (exam,), _ = read(real_data / "dicom-variety" / name)
    assert [series.role for series in exam.series] == roles


def test_a_dicom_seg_is_placed_on_its_series(real_data):
    (exam,), _ = read(real_data / "dicom-variety/ge-prostate-adc-with-seg.zip")
    masks = {mask.kind: mask.volume for mask in exam.masks}
    adc = exam.series[0].volume
    assert masks.keys() == {"lesion", "gland", "zones"}
    assert np.allclose(masks["lesion"].grid.affine, adc.grid.affine, atol=0.01)
    lesion, gland = masks["lesion"].voxels > 0, masks["gland"].voxels > 0
    assert gland[lesion].mean() > 0.8
    assert adc.values()[gland].mean() > 5 * adc.values()[~gland].mean()


def test_a_real_missing_slice_is_found(real_data):
    (exam,), _ = read(real_data / "dicom-variety/prostatex-missing-slice.zip")
    assert exam.damage == ["Series 8 (DWI) is missing 1 slice: it has a gap of 6.0 mm where 3.0 mm is usual."]


def test_a_full_research_protocol_is_sorted_out(real_data):
    (exam,), _ = read(real_data / "prostatex-dicom/exams/ProstateX-0218.zip")
    preferred = {series.role: series for series in exam.series if series.is_preferred}
    assert {role: series.number for role, series in preferred.items() if role != "dce"} == {
        "t2_sagittal": 4, "t2_axial": 5, "t2_coronal": 6, "adc": 9, "dwi": 10,
    }  # fmt: skip
    assert preferred["dwi"].b_value == 1600
    assert sorted(series.b_value for series in exam.series if series.number == 8) == [0, 100, 400, 800]
    assert [series.role for series in exam.series if series.number == 21] == ["adc"]
    phases = [series for series in exam.series if series.role == "dce"]
    assert [series.number for series in phases] == list(range(27, 96, 4))
    # The descriptions give 24.9 s for the second phase that was kept and 294.7 s for the last.
    assert phases[-1].time_s - phases[1].time_s == pytest.approx(294.7 - 24.9, abs=1.5)
