import errno

import numpy as np
import pytest
from django.core.files.storage import default_storage

from readerstudy.apps.cases.models import AnatomyMask, Exam, Patient, Series
from readerstudy.apps.intake.export import export_cohort
from readerstudy.apps.truth.models import LesionMask
from readerstudy.config.storage import DurableStorage
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.image_files import write_volume
from tests.support import exams
from tests.support.importing import cohort, import_images, no_progress

pytestmark = pytest.mark.django_db


def write_map(path, origin=(10, 20, 0), step=2):
    grid = Grid.from_steps((16, 16, 5), origin, np.diag([step, step, 3]))
    write_volume(Volume(np.ones((5, 16, 16), np.uint8), grid), path)
    return path


def test_stored_values_and_geometry_are_the_sources(tmp_path):
    voxels = np.arange(5 * 16 * 16).reshape(5, 16, 16)
    import_images(
        exams.write(exams.series(voxels=voxels, RescaleSlope=0.5, RescaleIntercept=0, **exams.T2), tmp_path)
    )
    volume = Series.objects.get().volume()
    assert np.array_equal(volume.values(), voxels / 2)
    assert volume.grid.position_lps_mm((1, 2, 3)).tolist() == [12, 24, 9]


def test_importing_again_adds_nothing_twice(tmp_path):
    exams.write(exams.exam(), tmp_path)
    write_map(tmp_path / "123-Ktrans.mhd"), write_map(tmp_path / "123_gland.nii.gz")
    for _ in range(2):
        assert import_images(tmp_path) == []
        assert (Exam.objects.count(), Series.objects.count(), AnatomyMask.objects.count()) == (1, 4, 1)


def test_series_that_come_later_join_their_exam(tmp_path):
    first = exams.series(**exams.T2) + exams.series(number=2, DiffusionBValue=800, **exams.DWI)
    (problem,) = import_images(exams.write(first, tmp_path / "first"))
    assert "missing a sequence: ADC" in problem.message
    later = exams.series(number=3, **exams.ADC) + exams.series(number=4, DiffusionBValue=1400, **exams.DWI)
    assert import_images(exams.write(later, tmp_path / "later")) == []
    assert Series.objects.get(role="dwi", is_preferred=True).b_value == 1400


def test_a_damaged_exam_is_refused_whole_and_the_good_one_imports(tmp_path):
    damaged = exams.exam("bad")
    del damaged[12]
    exams.write(damaged + exams.exam("good"), tmp_path)
    (problem,) = import_images(tmp_path)
    assert (problem.level, problem.pseudonym[:2]) == ("error", "P-")
    assert "Series 3 (DWI) is missing 1 slice" in problem.message
    assert (Patient.objects.count(), Series.objects.count()) == (1, 3)
    assert not default_storage.exists(f"volumes/{problem.pseudonym}")

    assert {problem.level for problem in import_images(tmp_path, skip_damaged=True)} == {"warning"}
    assert Series.objects.filter(exam__patient__pseudonym=problem.pseudonym).count() == 2


def test_a_full_disk_leaves_no_half_written_case(tmp_path, monkeypatch):
    saved, save = [], DurableStorage.save

    def save_until_full(storage, name, content):
        if len(saved) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        saved.append(save(storage, name, content))

    monkeypatch.setattr(DurableStorage, "save", save_until_full)
    with pytest.raises(InputError, match="disk is full"):
        import_images(exams.write(exams.exam(), tmp_path))
    assert not Patient.objects.exists()
    assert [default_storage.exists(name) for name in saved] == [False, False]


@pytest.mark.parametrize(
    ("sites", "headers", "patients"),
    [
        (("North", " north "), ("A", "B"), 1),
        (("North", "South"), ("A", "A"), 2),
        (("", ""), ("A", "A"), 1),
        (("", ""), ("A", "B"), 2),
    ],
)
def test_a_number_is_one_patient_only_within_a_hospital(tmp_path, sites, headers, patients):
    for name, site, header in zip("ab", sites, headers, strict=True):
        import_images(
            exams.write(exams.exam(InstitutionName=header), tmp_path / name), into=cohort(name, site)
        )
    assert (Exam.objects.count(), Patient.objects.count()) == (2, patients)


def test_two_hospitals_patients_with_one_number_are_never_merged(tmp_path):
    exams.write(exams.exam(IssuerOfPatientID="A") + exams.exam(study="2", IssuerOfPatientID="B"), tmp_path)
    (problem,) = import_images(tmp_path, into=cohort(site="North"))
    assert "two hospitals issued" in problem.message
    assert not Exam.objects.exists()


@pytest.mark.parametrize(
    ("name", "options", "cause", "masks"),
    [
        ("123_lesion.nii.gz", {"step": 1.5}, "on another grid", 1),
        ("123_lesion.nii.gz", {"origin": (10, 20, 300)}, "lie outside", 0),
        ("999_lesion.nii.gz", {}, "no exam for these masks", 0),
        ("999-Ktrans.mha", {}, "no exam in this cohort", 0),
    ],
)
def test_a_file_that_does_not_fit_its_exam_is_reported(tmp_path, name, options, cause, masks):
    (problem,) = import_images(
        exams.write(exams.exam(), tmp_path / "exam"), write_map(tmp_path / name, **options)
    )
    assert cause in problem.message
    assert (Exam.objects.count(), LesionMask.objects.count()) == (1, masks)


def test_an_exam_that_a_study_has_opened_with_takes_no_new_series(tmp_path):
    import_images(exams.write(exams.exam(), tmp_path / "exam"))
    Exam.objects.update(is_frozen=True)
    (problem,) = import_images(write_map(tmp_path / "123-Ktrans.mha"))
    assert "can no longer change" in problem.message
    assert Series.objects.count() == 3


def test_dates_keep_their_intervals_and_ages_stop_at_90(tmp_path):
    first, later = (
        exams.exam(PatientAge="095Y"),
        exams.exam(study="2", StudyDate="20200314", PatientBirthDate="19500315"),
    )
    import_images(exams.write(first + later, tmp_path))
    first, later = Exam.objects.order_by("shifted_date")
    assert (later.shifted_date - first.shifted_date).days == 10
    assert first.shifted_date.year < 2020
    assert (first.age_years, later.age_years) == (90, 69)


def test_an_exam_that_comes_again_under_new_uids_is_added_once(tmp_path):
    for study in "12":
        assert import_images(exams.write(exams.exam(study=study, seed=0), tmp_path / study)) == []
    assert (Exam.objects.count(), Series.objects.count()) == (1, 3)


def test_an_exam_that_comes_again_under_another_number_is_reported(tmp_path):
    assert import_images(exams.write(exams.exam("1", seed=0), tmp_path / "1")) == []
    (problem,) = import_images(exams.write(exams.exam("2", seed=0), tmp_path / "2"))
    assert "the same axial T2 under another number" in problem.message


def test_each_of_a_patients_exams_keeps_its_masks_through_an_export(tmp_path):
    for study, kind in (("1", "gland"), ("2", "zones")):
        images = exams.exam(study=study)
        exams.write(images, tmp_path / "in")
        write_map(tmp_path / "in" / f"123_{images[0].StudyInstanceUID}_{kind}.mha")
    assert import_images(tmp_path / "in") == []
    export_cohort(cohort(), tmp_path / "out", no_progress)
    assert import_images(tmp_path / "out/exams", into=cohort("copy")) == []
    masks = cohort("copy").exams.values_list("anatomy_masks__kind", flat=True)
    assert (cohort("copy").exams.count(), sorted(masks)) == (2, ["gland", "zones"])
