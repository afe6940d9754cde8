"""Roles, b-values, phases and rescaling, as each vendor writes them."""

import struct

import numpy as np
import pytest
from pydicom import Dataset
from pydicom.uid import (
    BasicTextSRStorage,
    EnhancedMRImageStorage,
    RLELossless,
    SecondaryCaptureImageStorage,
    SegmentationStorage,
)

from tests.support import exams
from tests.support.exams import ADC, DCE, DWI, T2
from tests.support.importing import read


@pytest.fixture
def read_exam(tmp_path):
    def read_one(images):
        (exam,), problems = read(exams.write(images, tmp_path))
        assert problems == []
        return exam

    return read_one


def private(group, creator, offset, vr, value):
    return lambda image, b: image.private_block(group, creator, create=True).add_new(offset, vr, value(b))


@pytest.mark.parametrize(
    "set_b_value",
    [
        lambda image, b: setattr(image, "DiffusionBValue", b),
        lambda image, b: setattr(image, "SequenceName", f"*ep_b{b}t"),
        private(0x0019, "SIEMENS MR HEADER", 0x0C, "IS", str),
        private(0x0019, "SIEMENS MR HEADER", 0x0C, "OB", lambda b: f"{b:<4}".encode()),
        private(0x0043, "GEMS_PARM_01", 0x39, "IS", lambda b: [10**9 + b, 8, 0, 0]),
        private(0x0043, "GEMS_PARM_01", 0x39, "OB", lambda b: f"{b}\\8\\0\\0 ".encode().ljust(12)),
        private(0x2001, "Philips Imaging DD 001", 0x03, "FL", float),
        private(0x2001, "Philips Imaging DD 001", 0x03, "OB", lambda b: struct.pack("<f", b)),
    ],
)
def test_a_series_of_several_b_values_is_split_and_the_high_one_preferred(read_exam, set_b_value):
    images = []
    for b_value in (0, 800, 1500):
        for image in exams.series(voxels=np.full((5, 4, 4), b_value), ScanningSequence="EP"):
            set_b_value(image, b_value)
            images.append(image)
    found = {
        (one.role, one.b_value, one.volume.voxels.max(), one.is_preferred) for one in read_exam(images).series
    }
    assert found == {("dwi", 0, 0, False), ("dwi", 800, 800, False), ("dwi", 1500, 1500, True)}


@pytest.mark.parametrize(
    ("attributes", "role"),
    [
        (T2 | {"SeriesDescription": "ADC"}, "t2_axial"),
        (DWI | {"SeriesDescription": "t2 adc ktrans"}, "dwi"),
        (ADC | {"SeriesDescription": "t2_tse_tra"}, "adc"),
        ({"ImageType": ["DERIVED", "SECONDARY"], "SeriesDescription": "ADC (10^-6 mm2/s)"}, "adc"),
        ({"ImageType": ["DERIVED", "SECONDARY"], "SeriesDescription": "Exponential ADC"}, "other"),
        (T2 | {"EchoTime": 10, "RepetitionTime": 600, "SeriesDescription": "T2"}, "other"),
        (DCE | {"SeriesDescription": "dynamic"}, "other"),
    ],
)
def test_the_description_is_only_a_hint(read_exam, attributes, role):
    assert [one.role for one in read_exam(exams.series(**attributes)).series] == [role]


def test_a_map_that_could_be_dwi_or_adc_is_reported(read_exam):
    exam = read_exam(exams.series(ScanningSequence="EP", ImageType=["DERIVED", "SECONDARY", "PROCESSED"]))
    assert "could be DWI or an ADC map" in exam.problems[0].message


@pytest.mark.parametrize(
    "phase_attributes",
    [
        lambda phase: {
            "number": 10 + phase,
            "AcquisitionTime": ["235950", "000000", "000010", "000020"][phase],
        },
        lambda phase: {"AcquisitionTime": f"1200{phase}0", "TemporalPositionIdentifier": phase + 1},
        lambda phase: {"AcquisitionTime": "120000", "TriggerTime": phase * 10_000},
    ],
    ids=["a series a phase, over midnight", "one series", "GE"],
)
def test_dce_phases_are_timed_and_the_early_enhanced_one_preferred(read_exam, phase_attributes):
    images = exams.series(number=5, **DCE | {"FlipAngle": 2})
    for phase, value in enumerate([100, 110, 300, 310]):
        images += exams.series(voxels=np.full((5, 16, 16), value), **DCE, **phase_attributes(phase))
    phases = [
        (s.time_s, s.volume.voxels.max(), s.is_preferred) for s in read_exam(images).series if s.role == "dce"
    ]
    assert sorted(phases) == [(0, 100, False), (10, 110, False), (20, 300, True), (30, 310, False)]


def test_slopes_that_differ_by_slice_are_applied(read_exam):
    images = exams.series(voxels=np.full((5, 4, 4), 100), **T2)
    for index, image in enumerate(images):
        image.RescaleSlope, image.RescaleIntercept = 1 + index / 4, -10
    assert read_exam(images).series[0].volume.values()[:, 0, 0].tolist() == [90, 115, 140, 165, 190]


@pytest.mark.parametrize("slope", ["1", "0.001", "0.000001"])
def test_adc_comes_in_one_unit(read_exam, slope):
    images = exams.series(voxels=np.full((5, 4, 4), 1500), RescaleSlope=slope, RescaleIntercept=0, **ADC)
    assert read_exam(images).series[0].volume.values() == pytest.approx(1500)


def test_an_enhanced_file_is_split_by_its_frames_own_groups(read_exam):
    def item(**attributes):
        dataset = Dataset()
        dataset.update(attributes)
        return dataset

    frames = [(b_value, index) for index in (2, 0, 1) for b_value in (50, 1400)]
    voxels = np.array([np.full((4, 4), b_value + index) for b_value, index in frames], "<u2")
    image = exams.series(voxels=voxels, SOPClassUID=EnhancedMRImageStorage, NumberOfFrames=6)[0]
    image.PixelData = voxels.tobytes()
    del image.ImagePositionPatient, image.PixelSpacing
    image.SharedFunctionalGroupsSequence = [item(PixelMeasuresSequence=[item(PixelSpacing=[1, 2])])]
    image.PerFrameFunctionalGroupsSequence = [
        item(
            MRDiffusionSequence=[item(DiffusionBValue=b_value)],
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, 3 * index])],
        )
        for b_value, index in frames
    ]
    found = {one.b_value: one.volume for one in read_exam([image]).series}
    assert found[50].voxels[:, 0, 0].tolist() == [50, 51, 52]
    assert found[1400].voxels[:, 0, 0].tolist() == [1400, 1401, 1402]
    assert found[50].grid.spacing_mm.tolist() == [2, 1, 3]


@pytest.mark.parametrize(
    "attributes",
    [
        {"BurnedInAnnotation": "YES"},
        {"SOPClassUID": SecondaryCaptureImageStorage},
        {"SOPClassUID": BasicTextSRStorage},
        {"ImageType": ["DERIVED", "SECONDARY", "SCREEN SAVE"]},
    ],
)
def test_a_series_that_may_show_text_in_even_one_image_is_dropped(read_exam, attributes):
    images = exams.series(**T2)
    images[3].update(attributes)
    exam = read_exam(images)
    assert exam.series == []
    assert "Series 1 was left out" in exam.problems[0].message


def test_a_missing_slice_is_damage(read_exam):
    images = exams.series(**T2)
    del images[2]
    assert "Series 1 (T2 axial) is missing 1 slice" in read_exam(images).damage[0]


def test_the_loss_of_every_other_slice_is_damage(read_exam):
    assert "missing 2 slices" in read_exam(exams.series(SpacingBetweenSlices=3, **T2)[::2]).damage[0]


def test_the_loss_of_one_b_values_last_slice_is_damage(read_exam):
    images = exams.series(DiffusionBValue=50, **DWI) + exams.series(DiffusionBValue=800, **DWI)[:-1]
    assert "missing slices" in read_exam(images).damage[0]


@pytest.mark.parametrize("kept_bytes", [-10, -512, -600, -700])
def test_a_truncated_end_slice_is_never_passed_over(tmp_path, kept_bytes):
    images = exams.series(**T2)
    last = exams.write(images[-1:], tmp_path / "last") / "IM0"
    last.write_bytes(last.read_bytes()[:kept_bytes])
    (exam,), _ = read(exams.write(images[:-1], tmp_path / "rest"), last)
    assert "truncated" in exam.damage[0]


def test_a_compressed_end_slice_that_was_cut_short_is_damage(tmp_path):
    *whole, last = exams.series(**T2)
    last.compress(RLELossless)
    last.save_as(tmp_path / "last", enforce_file_format=True)
    (tmp_path / "last").write_bytes((tmp_path / "last").read_bytes()[:-100])
    (exam,), _ = read(exams.write(whole, tmp_path))
    assert "is truncated" in exam.damage[0]


def test_a_thin_localizer_and_a_test_bolus_do_not_cost_the_exam(read_exam):
    planes = ([1, 0, 0, 0, 1, 0], [0, 1, 0, 0, 0, -1], [1, 0, 0, 0, 0, -1])
    survey = [image for one in planes for image in exams.series(number=8, ImageOrientationPatient=one, **T2)]
    bolus = [image for _ in range(4) for image in exams.series(number=9, slices=1, **DCE)]
    exam = read_exam(exams.exam() + survey + bolus)
    assert (len(exam.series), exam.damage) == (3, [])
    assert [problem.message[:21] for problem in exam.problems] == [f"Series {n} was left out" for n in (8, 9)]


def test_a_t2_with_one_stray_plane_is_damage(read_exam):
    stray = exams.series(slices=1, ImageOrientationPatient=[0, 1, 0, 0, 0, -1], **T2)
    assert "different orientations" in read_exam(exams.series(**T2) + stray).damage[0]


@pytest.mark.parametrize(("b_value", "doubt"), [(None, "no b-value"), (800, "several volumes")])
def test_a_guess_at_the_high_b_value_is_reported(read_exam, b_value, doubt):
    images = [image for _ in range(2) for image in exams.series(DiffusionBValue=b_value, **DWI)]
    (problem,) = read_exam(images).problems
    assert (problem.level, doubt in problem.message) == ("warning", True)


def test_a_later_stir_does_not_displace_the_t2(read_exam):
    exam = read_exam(exams.series(**T2) + exams.series(number=2, **T2 | {"ScanningSequence": ["SE", "IR"]}))
    assert [one.number for one in exam.series if one.is_preferred] == [1]


def test_two_people_under_one_id_are_reported(tmp_path):
    for year in ("1950", "1960"):
        exams.write(exams.series(study=year, PatientBirthDate=f"{year}0101", **T2), tmp_path)
    found, _ = read(tmp_path)
    assert ["different birth dates" in exam.problems[0].message for exam in found] == [True, True]


@pytest.mark.parametrize(
    ("coded", "label", "masks"),
    [
        ("Prostate", "1", [("gland", 1)]),
        ("Prostate", "Lesion 1", [("lesion", 1)]),
        ("Prostate", "TZ_1", [("zones", 2)]),
        ("Peripheral zone of the prostate", "1", [("zones", 1)]),
        ("Anterior fibromuscular stroma of prostate", "1", []),
        ("Central zone of prostate", "1", []),
        ("Tissue", "Central gland", []),
    ],
)
def test_a_part_of_the_prostate_is_never_taken_for_the_gland(read_exam, coded, label, masks):
    code, segment = Dataset(), Dataset()
    code.CodeMeaning = coded
    segment.update({"SegmentNumber": 1, "SegmentLabel": label, "SegmentedPropertyTypeCodeSequence": [code]})
    outline = exams.series(
        slices=1,
        SOPClassUID=SegmentationStorage,
        SegmentationType="FRACTIONAL",
        SegmentSequence=[segment],
        ReferencedSegmentNumber=1,
    )
    assert [(mask.kind, mask.volume.voxels.max()) for mask in read_exam(outline).masks] == masks


def test_dwi_that_is_described_as_adc_is_reported(read_exam):
    images = exams.series(ScanningSequence="EP", DiffusionBValue=1400, SeriesDescription="ADC (mm2/s)")
    assert "could be DWI or an ADC map" in read_exam(images).problems[0].message


@pytest.mark.parametrize(
    "attributes",
    [
        T2 | {"ComplexImageComponent": "PHASE"},
        DWI | {"FrameType": ["DERIVED", "PRIMARY", "DIFFUSION", "DIFFUSION_ATTNTD"]},
    ],
)
def test_phase_and_exponential_maps_in_enhanced_terms_are_not_used(read_exam, attributes):
    assert [one.role for one in read_exam(exams.series(**attributes)).series] == ["other"]


def test_slices_whose_echo_times_differ_slightly_are_one_volume(read_exam):
    images = exams.series(slices=6, **T2)
    for image in images[::2]:
        image.EchoTime = 100.4
    assert [one.volume.grid.size for one in read_exam(images).series] == [(16, 16, 6)]
