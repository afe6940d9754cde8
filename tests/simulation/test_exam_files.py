from dataclasses import replace

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

from readerstudy.simulation.cohort import Conspicuity, plan_patient
from readerstudy.simulation.exam_files import write_exam
from readerstudy.simulation.scanner import FOR_TRAINING, TINY, Matrix


def with_conspicuity(level):
    patient = plan_patient(1, [("PZ", True)])
    return replace(patient, lesions=(replace(patient.lesions[0], conspicuity=Conspicuity(*[level] * 3)),))


def read_with_itk(folder):
    images = {"Ktrans": sitk.ReadImage(folder / "SIM-0001-Ktrans.mha")}
    for uid in sitk.ImageSeriesReader.GetGDCMSeriesIDs(str(folder)):
        files = sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder), uid)
        images[pydicom.dcmread(files[0]).SeriesDescription.removeprefix("Simulated ")] = sitk.ReadImage(files)
    return images


def test_an_outside_reader_finds_the_lesion_at_its_position_in_every_series(tmp_path):
    protocol = replace(FOR_TRAINING, other_t2_planes=Matrix(64, 64, 15, 1.2, 4))
    plain, faint = (
        read_with_itk(write_exam(with_conspicuity(level), tmp_path / str(level), protocol))
        for level in (2, -2)
    )
    position = with_conspicuity(0).lesions[0].position_lps_mm
    brighter = {"T2 axial": -1, "T2 sagittal": -1, "T2 coronal": -1, "ADC": -1, "DWI": 1, "Ktrans": 1}
    assert set(plain) == set(brighter)
    for name, sign in brighter.items():
        change = sign * (sitk.GetArrayFromImage(plain[name]) * 1.0 - sitk.GetArrayFromImage(faint[name]))
        centre = np.argwhere(change > change.max() / 2).mean(axis=0)[::-1]
        found = plain[name].TransformContinuousIndexToPhysicalPoint(centre.tolist())
        assert np.linalg.norm(found - position) < 2, name


def test_the_same_seed_gives_the_same_files_and_another_seed_others(tmp_path):
    def files(name, seed):
        folder = write_exam(plan_patient(1, [("TZ", False)], seed), tmp_path / name, TINY)
        return [path.read_bytes() for path in sorted(folder.iterdir())]

    first = files("a", 0)
    assert first == files("b", 0)
    assert not set(first) & set(files("c", 1))


@pytest.mark.filterwarnings("error")
def test_b_values_share_a_series_and_dce_phases_do_not(tmp_path):
    patient = with_conspicuity(2)
    folder = write_exam(patient, tmp_path, replace(TINY, b_values=(50, 800, 1400), dce_phases=4))
    images = [pydicom.dcmread(path) for path in sorted(folder.iterdir())]
    assert {image.QualityControlSubject for image in images} == {"YES"}
    assert len({image.SOPInstanceUID for image in images}) == len(images)

    dwi = [image for image in images if "TRACEW" in image.ImageType]
    assert len({image.SeriesInstanceUID for image in dwi}) == 1
    signal = [sum(x.pixel_array.sum() for x in dwi if x.DiffusionBValue == b) for b in (50, 800, 1400)]
    assert signal[0] > signal[1] > signal[2] > 0

    phases = [image for image in images if image.ScanningSequence == "GR" and image.InstanceNumber == 4]
    assert np.diff([int(image.AcquisitionTime) for image in phases]).tolist() == [12, 12, 12]
    assert len({image.SeriesInstanceUID for image in phases}) == 4
    assert phases[-1].pixel_array.mean() > 1.1 * phases[0].pixel_array.mean()
