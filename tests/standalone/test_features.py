import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyradix
import pytest
import SimpleITK as sitk

from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Volume
from readerstudy.imaging.image_files import write_volume
from readerstudy.radiomics.features import FEATURE_NAMES
from readerstudy.radiomics.itk import centred_grid
from readerstudy.radiomics.regions import ball_mask
from readerstudy.standalone.features import main

GRID = centred_grid((0, 0, 0), (30, 24, 10), np.diag([1, -1.25, 3]))
VOXELS = np.random.default_rng(0).integers(0, 400, (10, 24, 30)).astype(np.int16)
LEFT, RIGHT = (ball_mask(GRID, (x, 0, 0), 6).voxels for x in (-7, 7))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, volume in {
        "t2.nii.gz": Volume(VOXELS, GRID),
        "t2.nrrd": Volume(VOXELS, GRID),
        "left.nii.gz": Volume(LEFT, GRID),
        "both.mha": Volume(3 * LEFT + 5 * RIGHT, GRID),
        "empty.mha": Volume(0 * LEFT, GRID),
        "soft.mha": Volume(0.7 * LEFT, GRID),
        "finer.mha": ball_mask(centred_grid((-7, 0, 0), (40, 40, 40), np.eye(3) / 3), (-7, 0, 0), 6),
        "far.mha": Volume(LEFT, centred_grid((0, 0, 500), GRID.size, np.eye(3))),
    }.items():
        write_volume(volume, Path(name))
    Path("cut.nii.gz").write_bytes(Path("t2.nii.gz").read_bytes()[:-500])
    Path("cut.nii").write_bytes(gzip.decompress(Path("t2.nii.gz").read_bytes())[:-1])
    Path("notes.nii").write_text("not an image")
    sitk.WriteImage(sitk.Image((8, 8), sitk.sitkUInt8), "flat.mha")


def features(capsys, *arguments):
    main([*arguments, "--json"])
    return json.loads(capsys.readouterr().out)


def test_the_command_prints_the_oracles_values_and_loads_nothing_heavy():
    words = [sys.executable, "-X", "importtime", "-m", "readerstudy", "features", "t2.nii.gz", "left.nii.gz"]
    done = subprocess.run([*words, "--bin-width", "10", "--json"], capture_output=True, text=True, check=True)
    oracle = (
        pyradix.RadixExtractor("pyradiomics", {"bin_width": 10}).extract("t2.nii.gz", "left.nii.gz").values
    )
    assert json.loads(done.stdout) == pytest.approx({name: oracle[name] for name in FEATURE_NAMES}, rel=1e-6)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"django", "torch", "scipy"}


def test_a_label_chooses_one_region_and_without_it_all_are_taken(capsys):
    assert features(capsys, "t2.nrrd", "both.mha", "--label", "3") == features(
        capsys, "t2.nrrd", "left.nii.gz"
    )
    main(["t2.nrrd", "both.mha"])
    printed = capsys.readouterr()
    assert "labels 3, 5, which are taken as one region" in printed.err
    values = dict(line.split() for line in printed.out.splitlines())
    assert float(values["original_shape_VoxelVolume"]) == (LEFT + RIGHT).sum() * 3.75


def test_preprocessing_is_done_when_asked(capsys):
    plain = features(capsys, "t2.nrrd", "finer.mha", "--align-mask")
    cubic = features(capsys, "t2.nrrd", "finer.mha", "--align-mask", "--resample", "1")
    corrected = features(capsys, "t2.nrrd", "finer.mha", "--align-mask", "--correct-bias")
    assert cubic["original_shape_VoxelVolume"] == pytest.approx(4 / 3 * np.pi * 6**3, rel=0.02)
    assert cubic["original_firstorder_TotalEnergy"] == pytest.approx(cubic["original_firstorder_Energy"])
    assert corrected["original_firstorder_Mean"] != plain["original_firstorder_Mean"]


def test_a_region_that_juts_out_of_the_image_gets_a_warning(capsys):
    write_volume(
        ball_mask(centred_grid((15, 0, 0), (20, 20, 20), np.eye(3)), (14.5, 0, 0), 5), Path("edge.mha")
    )
    main(["t2.nrrd", "edge.mha", "--align-mask"])
    assert "The image covers only 5" in capsys.readouterr().err


def test_a_region_of_one_grey_level_gets_a_warning(capsys):
    main(["t2.nrrd", "left.nii.gz", "--bin-width", "1000"])
    assert "one grey level" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.nii left.nii.gz", "missing.nii does not exist"),
        (". left.nii.gz", "is a folder"),
        ("notes.nii left.nii.gz", "notes.nii is truncated or malformed"),
        ("cut.nii.gz left.nii.gz", "cut.nii.gz is truncated"),
        ("cut.nii left.nii.gz", "cut.nii is truncated"),
        ("flat.mha left.nii.gz", "not a single three-dimensional volume"),
        ("t2.nrrd empty.mha", "empty.mha is empty"),
        ("t2.nrrd soft.mha", "is no mask"),
        ("left.nii.gz t2.nrrd", "Give the image first"),
        ("t2.nrrd both.mha --label 1", "one of 3, 5"),
        ("t2.nrrd finer.mha", "add --align-mask"),
        ("t2.nrrd far.mha --align-mask", "far.mha covers no voxel"),
        ("t2.nrrd left.nii.gz --bin-width -1", "above zero"),
        ("t2.nrrd left.nii.gz --resample 0", "Give a voxel size"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        main(arguments.split())
