"""The public exams, against their publisher's indices and other programs' readers."""

import csv
import shutil
import subprocess

import numpy as np
import pytest
import SimpleITK as sitk

from readerstudy.apps.cases.models import Finding
from readerstudy.apps.intake.export import export_cohort
from readerstudy.apps.truth.models import FindingTruth, LesionMask
from tests.support import publisher
from tests.support.importing import cohort, import_images, import_table, no_progress

pytestmark = pytest.mark.django_db


def import_public(real_data, into, *patients):
    folder = real_data / "prostatex-dicom"
    patterns = ("prostatex-dicom/exams/*{}*", "prostatex-dicom/ktrans/*{}*", "picai-noncommercial/masks/*{}*")
    paths = [
        path
        for patient in patients
        for pattern in patterns
        for path in real_data.glob(pattern.format(patient))
    ]
    assert import_images(*paths, into=into) == []
    import_table(folder / "findings.csv", into)


def test_each_finding_agrees_with_the_publishers_indices_in_every_series(real_data):
    import_public(real_data, cohort(), "0000", "0001", "0003", "0005", "0010")
    assert Finding.objects.count() == 8
    assert publisher.check_indices(real_data) > 80
    assert import_table(real_data / "tables/ProstateX-2-Findings-Train.csv")[0].count("unknown patient") == 1
    assert FindingTruth.objects.exclude(grade_group=None).count() == 4

    significant = Finding.objects.get(position_lps_mm=[25.7457, 31.8707, -38.511])
    mask = LesionMask.objects.get(exam=significant.exam).volume()
    outlined = mask.grid.position_lps_mm(np.argwhere(mask.voxels)[:, ::-1])
    assert np.linalg.norm(outlined - significant.position_lps_mm, axis=1).min() < 3


def described(some_cohort):
    exams = []
    for exam in some_cohort.exams.all():
        series = [
            (
                one.role,
                one.b_value or 0,
                one.time_s or 0,
                one.is_preferred,
                one.fingerprint,
                one.slope,
                np.round(one.affine, 4).tolist(),
            )
            for one in exam.series.exclude(role="other")
        ]
        truths = FindingTruth.objects.filter(finding__exam=exam).order_by("finding__number")
        findings = [(one.finding.position_lps_mm, one.finding.zone, one.label) for one in truths]
        masks = sorted(
            mask.fingerprint for mask in [*exam.anatomy_masks.all(), *LesionMask.objects.filter(exam=exam)]
        )
        exams.append((sorted(series), findings, masks, exam.age_years))
    return sorted(exams)


def test_an_export_imports_again_the_same(real_data, tmp_path):
    import_public(real_data, cohort("home"), "0001", "0218")
    repeat = cohort("home").exams.get(findings__isnull=False).series.filter(role="t2_axial")
    repeat.update(is_preferred=False)
    repeat.filter(number=6).update(is_preferred=True)
    export_cohort(cohort("home"), tmp_path, no_progress)
    assert import_images(tmp_path / "exams", into=cohort("away")) == []
    assert import_table(tmp_path / "findings.csv", cohort("away")) == []
    assert described(cohort("away")) == described(cohort("home"))


def test_an_export_is_valid_dicom_that_dcm2niix_reads(real_data, tmp_path):
    if not (shutil.which("dcm2niix") and shutil.which("dciodvfy")):
        pytest.skip("dcm2niix and dicom3tools are not installed")
    import_public(real_data, cohort(), "0000")
    export_cohort(cohort(), tmp_path, no_progress)
    stored = cohort().exams.get().series.exclude(role="other")
    folders = sorted(path.parent for path in tmp_path.rglob("0001.dcm"))
    for series, folder in zip(stored, folders, strict=True):
        verdict = subprocess.run(["dciodvfy", folder / "0001.dcm"], capture_output=True, text=True).stderr
        assert "Error" not in verdict, verdict
        subprocess.run(["dcm2niix", "-f", "out", "-l", "n", folder], check=True, capture_output=True)
        image, volume = sitk.ReadImage(folder / "out.nii"), series.volume()
        for index in np.random.default_rng(0).integers(0, series.size, (50, 3)):
            there = image.TransformPhysicalPointToContinuousIndex(volume.grid.position_lps_mm(index).tolist())
            assert there == pytest.approx(np.rint(there), abs=0.01), series.role
            assert image[np.rint(there).astype(int).tolist()] == pytest.approx(volume.voxels[*index[::-1]])
    assert len(list(csv.DictReader((tmp_path / "findings.csv").open()))) == 1
