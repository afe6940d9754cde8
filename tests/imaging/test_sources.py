"""Folders, archives, strays and limits."""

import zipfile

import numpy as np
import pytest
from pydicom.fileset import FileSet

from readerstudy.errors import InputError
from readerstudy.imaging import limits
from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.image_files import write_volume
from tests.support import exams
from tests.support.importing import read

VOLUME = Volume(np.ones((3, 4, 4), np.int16), Grid((4, 4, 3), np.eye(4)))


def roles(found):
    return [sorted(series.role for series in exam.series) for exam in found]


def test_an_archive_of_archives_with_strays_and_copies_gives_each_exam_once(tmp_path):
    images = exams.exam()
    exams.zipped(exams.write(images, tmp_path / "export" / "first"))
    (tmp_path / "export" / "viewer.exe").write_text("stray")
    (tmp_path / "export" / ".DS_Store").write_text("litter")
    found, problems = read(exams.zipped(tmp_path / "export"))
    assert roles(found) == [["adc", "dwi", "t2_axial"]]
    assert problems == ["Left out 1 file that is not DICOM."]


def test_a_dicomdir_export_is_read(tmp_path):
    file_set = FileSet()
    for number, image in enumerate(exams.exam(StudyTime="1200", StudyID="1"), 1):
        image.InstanceNumber = number
        file_set.add(image)
    file_set.write(tmp_path)
    found, problems = read(tmp_path)
    assert (roles(found), problems) == ([["adc", "dwi", "t2_axial"]], [])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("letter.pdf", b"%PDF-1.7", "It is not DICOM"),
        ("exam.zip", b"PK\x03\x04 cut short", "zip archive that is damaged"),
        ("cut.dcm", bytes(128) + b"DICM\x02\x00", "truncated or malformed"),
        ("volume.nii.gz", b"", "has a name that does not say whose and what it is"),
    ],
)
def test_a_file_that_gives_nothing_has_its_cause_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    found, (problem,) = read(tmp_path / name)
    assert not found
    assert cause in problem


def test_an_archives_paths_are_never_written_to(tmp_path):
    folder = exams.write(exams.series(**exams.T2), tmp_path / "a" / "b")
    with zipfile.ZipFile(tmp_path / "climbing.zip", "w") as archive:
        for file in folder.iterdir():
            archive.writestr(f"{tmp_path}/absolute-{file.name}", file.read_bytes())
            archive.writestr(f"../../../../../..{tmp_path}/relative-{file.name}", file.read_bytes())
    before = set(tmp_path.rglob("*"))
    assert roles(read(tmp_path / "climbing.zip")[0]) == [["t2_axial"]]
    assert set(tmp_path.rglob("*")) == before


def test_a_header_cannot_point_at_a_file_that_was_not_sent(tmp_path):
    write_volume(VOLUME, tmp_path / "7_t2w.mhd")
    header = tmp_path / "7_t2w.mhd"
    header.write_text(header.read_text().replace("7_t2w.zraw", str(tmp_path / "7_t2w.zraw")))
    (exam,), _ = read(header)
    assert exam.series == []
    assert "lacks its data file" in exam.damage[0]


def test_the_picai_layout_gives_one_exam_a_study(tmp_path):
    names = [
        f"images/10000/10000_{study}_{role}.mha" for study in (1000000, 1000001) for role in ("t2w", "hbv")
    ]
    for name in [*names, "labels/anatomical_delineations/whole_gland/AI/10000_1000001.nii.gz"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write_volume(VOLUME, tmp_path / name)
    found, _ = read(tmp_path)
    assert roles(found) == [["dwi", "t2_axial"]] * 2
    assert [[mask.kind for mask in exam.masks] for exam in found] == [[], ["gland"]]
    assert found[0].number_key == found[1].number_key


@pytest.mark.parametrize(("limit", "value"), [("MAX_FILES", 10), ("MAX_UNPACKED_BYTES", 15_000)])
def test_a_delivery_past_a_limit_is_refused_before_any_exam_is_read(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="more than the limit"):
        read(exams.zipped(exams.write(exams.exam(), tmp_path / "exam")))


def test_an_image_that_declares_a_huge_size_is_refused_without_decoding(tmp_path):
    (exam,), _ = read(exams.write(exams.series(Rows=60_000, Columns=60_000, **exams.T2), tmp_path))
    assert "larger than the limit" in exam.damage[0]


def test_linked_folders_are_read_even_in_a_circle(tmp_path):
    (tmp_path / "cohort").mkdir()
    (tmp_path / "cohort/exam").symlink_to(exams.write(exams.exam(), tmp_path / "archive"))
    (tmp_path / "archive/back").symlink_to(tmp_path / "cohort")
    found, problems = read(tmp_path / "cohort")
    assert (roles(found), problems) == ([["adc", "dwi", "t2_axial"]], [])


def test_a_nifti_file_without_an_orientation_is_given_none(tmp_path):
    write_volume(VOLUME, tmp_path / "1_t2w.nii")
    with (tmp_path / "1_t2w.nii").open("r+b") as file:
        file.seek(252)  # qform_code and sform_code
        file.write(bytes(4))
    (exam,), _ = read(tmp_path)
    assert (exam.series, "how it lies in the patient" in exam.damage[0]) == ([], True)


def test_a_zones_mask_with_other_labels_is_reported(tmp_path):
    write_volume(Volume(VOLUME.voxels * 255, VOLUME.grid), tmp_path / "1_zones.nii.gz")
    (exam,), _ = read(tmp_path)
    assert "values above 2" in exam.problems[0].message
