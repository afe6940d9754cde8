"""What the commands that train and predict have in common."""

import os
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cnn_service import Recipe, bundle
from cnn_service.contract import Progress
from cnn_service.families import FAMILIES
from cnn_service.resnet import WEIGHTS_VARIABLE
from readerstudy.apps.cases.models import Cohort
from readerstudy.apps.cases.services import cohort_named
from readerstudy.apps.predictions import feature_table, slice_folder
from readerstudy.apps.predictions.forms import MAX_SEED
from readerstudy.apps.predictions.lesions import Labelled, labelled_lesions
from readerstudy.apps.predictions.slice_folder import ARRAYS, TABLE
from readerstudy.apps.truth.models import DEFAULT_SIGNIFICANT_GRADE_GROUP
from readerstudy.errors import InputError

DATA_HELP = f"A cohort, a folder with {TABLE} and {ARRAYS}, or a feature table."


def seed(text: str) -> int:
    if not 0 <= int(text) <= MAX_SEED:
        raise ValueError(text)
    return int(text)


def add_model_options(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=", ".join(FAMILIES))
    presets = dict.fromkeys(preset for family in FAMILIES.values() for preset in family.presets)
    parser.add_argument("--preset", default="", help=", ".join(presets))
    parser.add_argument("--seed", type=seed, default=0)
    parser.add_argument(
        "--grade-group",
        type=int,
        choices=range(1, 6),
        default=DEFAULT_SIGNIFICANT_GRADE_GROUP,
        help="The lowest that is significant.",
    )
    parser.add_argument("--json", action="store_true", dest="as_json")
    add_weights_option(parser)


def add_weights_option(parser: ArgumentParser) -> None:
    parser.add_argument("--weights", metavar="FOLDER", help="ResNet's weights, in place of the download.")


def use_weights(folder: str | None) -> None:
    if folder:
        os.environ[WEIGHTS_VARIABLE] = folder


def folder_or_cohorts(names: Sequence[str]) -> Path | list[Cohort]:
    """A folder of DICOM often bears its cohort's name, so a bare name is a folder only if it holds slices."""
    first = Path(names[0])
    if len(names) == 1 and (first.name != names[0] or first.is_file() or (first / ARRAYS).exists()):
        return first
    try:
        return list(dict.fromkeys(map(cohort_named, names)))
    except InputError as refusal:
        raise InputError(f"{refusal} Or give one folder that holds {TABLE} and {ARRAYS}.") from None


def labelled(source: Path | list[Cohort], grade_group: int, recipe: Recipe, progress: Progress) -> Labelled:
    if not isinstance(source, Path):
        return labelled_lesions(source, grade_group, recipe, progress)
    if source.is_file():
        return feature_table.read_labelled(source, grade_group, recipe)
    return slice_folder.read_labelled(source, grade_group, recipe.preprocessing)


def add_bundle_and_data(parser: ArgumentParser) -> None:
    parser.add_argument("bundle", type=Path, metavar="BUNDLE", help="A folder or a zip.")
    parser.add_argument("data", nargs="+", metavar="DATA", help=DATA_HELP)
    add_weights_option(parser)


@contextmanager
def bundle_folder(given: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as unpacked:
        if not given.is_dir():
            bundle.unzip(given, Path(unpacked))
        yield given if given.is_dir() else Path(unpacked)
