"""A trained model as a folder: manifest.json and one safetensors file a fold. It holds no code or truth."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Annotated

import safetensors.numpy
from pydantic import Field, TypeAdapter

import readerstudy
from cnn_service.contract import Recipe, Weights
from cnn_service.evaluation import Performance
from cnn_service.families import system_of
from cnn_service.folds import FOLDS
from readerstudy.errors import InputError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
MAX_BYTES = 200_000_000
_MAX_PATCH_VOXELS = 1_000_000


@dataclass(frozen=True)
class Fold:
    """The patients named here are those that this fold's weights never saw."""

    number: int
    patient_keys: list[str]
    fingerprints: list[str]
    weights_sha256: str


@dataclass(frozen=True)
class Provenance:
    """What the caller knows of the training data."""

    significant_grade_group: Annotated[int, Field(ge=1, le=5)] = 2
    """The lowest that was labelled significant."""
    sources: list[str] = field(default_factory=list)
    """The names of the cohorts or folders."""
    sites: list[str] = field(default_factory=lambda: [""])
    """Their hospitals. An empty name is one that was not given."""
    is_simulated: bool = False
    installation: str = ""
    """Patient keys can be matched only where this is the same."""

    def is_elsewhere(self, site: str) -> bool:
        """Whether `site` is known to be none of the training sites."""
        names = [" ".join(name.split()).casefold() for name in (site, *self.sites)]
        return all(names) and names[0] not in names[1:]


@dataclass(frozen=True)
class CohortTest:
    """On patients who are new to the model."""

    cohort: str
    site: str
    is_simulated: bool
    performance: list[Performance]
    notes: list[str]


@dataclass(frozen=True)
class Card:
    provenance: Provenance
    patients: int
    lesions_by_zone: Mapping[str, int]
    notes: list[str]
    """Sentences on fewer folds, sequences left out, and heads with little to learn from."""
    loss_curves: list[list[float]]
    """For each fold, the mean training loss over equal stretches of its steps."""
    out_of_fold: Annotated[list[Performance], Field(min_length=1)]
    """Of all lesions, and then by zone."""
    tests: list[CohortTest] = field(default_factory=list)

    @property
    def site_note(self) -> str:
        """Empty once it has been tested at another site. Phantoms say nothing of a model of real exams."""
        made_from = self.provenance
        if any(
            made_from.is_elsewhere(test.site) and test.is_simulated == made_from.is_simulated
            for test in self.tests
        ):
            return ""
        own = "site" if len(made_from.sites) == 1 else "sites"
        return f"It has only ever been tested at its own {own}, and may do far worse at another."


@dataclass(frozen=True)
class Manifest:
    recipe: Recipe
    """Its preprocessing names just the sequences that the model takes."""
    seed: int
    folds: Annotated[list[Fold], Field(min_length=2, max_length=FOLDS)]
    card: Card
    software_version: str = readerstudy.__version__
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True, eq=False)
class Ensemble:
    """All that scoring needs."""

    recipe: Recipe
    folds: Sequence[Fold]
    weights: Sequence[Weights]


_JSON = TypeAdapter(Manifest)


def checksum(weights: Weights) -> str:
    return hashlib.sha256(safetensors.numpy.save(weights)).hexdigest()


def write_bundle(folder: Path, manifest: Manifest, weights: Sequence[Weights]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for fold, own in zip(manifest.folds, weights, strict=True):
        (folder / _weights_name(fold.number)).write_bytes(safetensors.numpy.save(own))
    # Last, so that a folder with a manifest is a whole bundle.
    write_manifest(folder, manifest)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST).write_bytes(_JSON.dump_json(manifest, indent=1))


def read_manifest(folder: Path) -> Manifest:
    return parse_manifest(_content(folder / MANIFEST))


def parse_manifest(content: bytes) -> Manifest:
    try:
        version = int(json.loads(content)["format_version"])
        manifest = _usable(_JSON.validate_json(content)) if version == FORMAT_VERSION else None
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(
            f"That is not a model bundle: its {MANIFEST} is missing or damaged. "
            "Give the whole of what training wrote, or what a model's page downloads."
        ) from error
    if manifest is None:
        raise InputError(
            f"The bundle is of format {version}, and this version reads format {FORMAT_VERSION}. "
            "Use the version of ReaderStudy that made it."
        )
    return manifest


def read_ensemble(folder: Path) -> Ensemble:
    manifest = read_manifest(folder)
    return Ensemble(manifest.recipe, manifest.folds, [_read_weights(folder, fold) for fold in manifest.folds])


def zipped(folder: Path) -> bytes:
    """The bundle's own files alone: the table of truth that `train` puts beside them stays behind."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in _file_names():
            if (folder / name).exists():
                archive.write(folder / name, name)
    return content.getvalue()


def unzip(source: Path, folder: Path) -> None:
    """Takes the bundle's own files, from any depth, and nothing else."""
    try:
        with zipfile.ZipFile(source) as archive:
            named = [(PurePosixPath(entry.filename).name, entry) for entry in archive.infolist()]
            wanted = [(name, entry) for name, entry in named if name in _file_names()]
            if len(dict(wanted)) < len(wanted):
                raise InputError("The zip holds more than one bundle. Zip one of them.")
            if sum(entry.file_size for _, entry in wanted) > MAX_BYTES:
                raise InputError(f"The bundle unpacks to more than the limit of {MAX_BYTES // 10**6} MB.")
            for name, entry in wanted:
                with archive.open(entry) as file:
                    (folder / name).write_bytes(file.read(entry.file_size))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            "That is not a model bundle: it is no zip, or a damaged or encrypted one. Download it again."
        ) from error


def _usable(manifest: Manifest) -> Manifest:
    cutting = manifest.recipe.preprocessing
    shapes, (low, high) = cutting.shapes.values(), cutting.percentiles
    if not (0 <= low < high <= 100 and 0 < cutting.width_mm < 1000 and 0 < cutting.depth_mm < 1000):
        raise ValueError("preprocessing")
    system = system_of(manifest.recipe)
    if not (system.is_own(manifest.recipe) if system else shapes):
        raise ValueError("recipe")
    if not all(min(s) > 0 and s[0] * s[1] * s[2] <= _MAX_PATCH_VOXELS for s in shapes):
        raise ValueError("patch shapes")
    if [fold.number for fold in manifest.folds] != list(range(1, len(manifest.folds) + 1)):
        raise ValueError("fold numbers")
    return manifest


def _read_weights(folder: Path, fold: Fold) -> Weights:
    # The checksum also ties the file to its fold: another fold's weights have seen these patients.
    path = folder / _weights_name(fold.number)
    content = _content(path)
    refusal = InputError(
        f"{path.name} is missing or is not the file that {MANIFEST} lists. Copy the bundle again."
    )
    if hashlib.sha256(content).hexdigest() != fold.weights_sha256:
        raise refusal
    try:
        return safetensors.numpy.load(content)
    except safetensors.SafetensorError as error:
        raise refusal from error


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _weights_name(number: int) -> str:
    return f"fold-{number}.safetensors"


def _file_names() -> list[str]:
    return [MANIFEST, *map(_weights_name, range(1, FOLDS + 1))]
