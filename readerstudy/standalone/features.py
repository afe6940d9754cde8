"""`readerstudy features IMAGE MASK`: the 107 standard features of one region."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.image_files import grid_of, read_image
from readerstudy.imaging.problems import Unusable
from readerstudy.radiomics.features import BIN_WIDTH, FEATURE_NAMES, extract
from readerstudy.radiomics.itk import resampled, respaced, to_image
from readerstudy.radiomics.preparation import bias_field, correct_bias
from readerstudy.radiomics.regions import covers, mask_region

HELP = "Print the 107 standard radiomics features of a region, under pyradiomics' names."

_MOST_LABELS = 32
_VOXEL_RANGE_MM = (0.2, 10)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="readerstudy features", description=HELP)
    add_arguments(parser)
    run(vars(parser.parse_args(argv)))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("image", type=Path, help="a NIfTI, NRRD, MHA or MHD volume")
    add("mask", type=Path, help="the same, with 0 outside the region")
    add("--bin-width", type=float, default=BIN_WIDTH, metavar="W", help="of a grey level (default: 25)")
    add("--label", type=int, metavar="N", help="the region's value in the mask (default: any but 0)")
    add("--json", action="store_true", help="print one JSON document, from name to value")

    add = parser.add_argument_group("preprocessing, of which none is done unless asked").add_argument
    add("--align-mask", action="store_true", help="carry a mask from another grid onto the image's")
    add("--correct-bias", action="store_true", help="remove the coil's shading with N4")
    add("--resample", type=float, metavar="MM", help="to cubic voxels of this size")


def run(options: dict[str, Any]) -> None:
    image = _read(options["image"])
    mask = _chosen(_read(options["mask"]), options["mask"], options["label"])
    region = mask_region(mask, image.grid, f"mask {options['mask'].name}")
    if not (options["align_mask"] or mask.grid.lies_on(image.grid) or image.grid.lies_on(mask.grid)):
        raise InputError(
            f"{options['mask']} ({_described(mask.grid)}) does not lie on the voxels of {options['image']} "
            f"({_described(image.grid)}). If both are of the same exam, add --align-mask."
        )
    if (share := covers(image.grid, mask_region(mask, mask.grid).positions_lps_mm()).mean()) < 1:
        _note(f"The image covers only {share:.1%} of the region. The rest is left out.")
    if options["correct_bias"]:
        print("Estimating the coil's shading", file=sys.stderr)
        image = correct_bias(image, bias_field(image))
    if (voxel_mm := options["resample"]) is not None:
        finest, coarsest = _VOXEL_RANGE_MM
        if not finest <= voxel_mm <= coarsest:
            raise InputError(f"--resample is {voxel_mm:g}. Give a voxel size from {finest} to {coarsest} mm.")
        image = resampled(to_image(image), respaced(image.grid, voxel_mm))
        region = mask_region(mask, image.grid, f"mask, at {voxel_mm:g} mm,")

    values = dict(zip(FEATURE_NAMES, extract(image, [region], options["bin_width"])[0].tolist(), strict=True))
    if values["original_firstorder_Uniformity"] == 1:
        _note(
            "The region has one grey level, so its texture features say nothing. Try a smaller --bin-width."
        )
    if options["json"]:
        print(json.dumps(values, indent=2))
        return
    width = max(map(len, values))
    print("\n".join(f"{name:<{width}}  {value:.7g}" for name, value in values.items()))


def _read(path: Path) -> Volume:
    """With the axes as the file has them, since the features of shape are named after them."""
    cure = "Give a NIfTI, NRRD, MHA or MHD file that holds one volume."
    if not path.is_file():
        raise InputError(f"{path} {'is a folder' if path.is_dir() else 'does not exist'}. {cure}")
    try:
        image = read_image(path)
    except Unusable as fault:
        raise InputError(f"{path} {fault}. {cure}") from None
    return Volume(sitk.GetArrayFromImage(image), grid_of(image))


def _chosen(mask: Volume, path: Path, label: int | None) -> Volume:
    labels = np.unique(mask.voxels[mask.voxels != 0])
    if not len(labels):
        raise InputError(f"{path} is empty: all of its voxels are 0. Give a mask that marks a region.")
    if (labels % 1 != 0).any() or (label is None and len(labels) > _MOST_LABELS):
        raise InputError(
            f"{path} has {len(labels):,} values from {labels[0]:g} to {labels[-1]:g}, and so is no mask. "
            "Give the image first, and then a mask of whole numbers."
        )
    listed = ", ".join(f"{one:g}" for one in labels[:_MOST_LABELS])
    if label is None:
        if len(labels) > 1:
            _note(f"{path} has the labels {listed}, which are taken as one region. --label chooses one.")
        return mask
    if label not in labels:
        raise InputError(f"{path} has no label {label}. Give --label one of {listed}.")
    return Volume(mask.voxels == label, mask.grid)


def _described(grid: Grid) -> str:
    size, spacing = (" x ".join(f"{one:.4g}" for one in three) for three in (grid.size, grid.spacing_mm))
    return f"{size} voxels of {spacing} mm"


def _note(message: str) -> None:
    print(message, file=sys.stderr)
