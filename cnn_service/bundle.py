"""A trained model as a folder: manifest.json and one safetensors file a fold. It holds no code or truth."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors.numpy

import readerstudy
from cnn_service.contract import Recipe, Weights
from readerstudy.errors import InputError
from readerstudy.imaging.patches import Preprocessing
from readerstudy.imaging.roles import Role

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Fold:
    """The patients named here are those that this fold's weights never saw."""

    number: int
    patient_keys: list[str]
    fingerprints: list[str]
    weights_sha256: str


@dataclass(frozen=True)
class Card:
    """What the model was made from. Accuracy is for the statistics engine to judge, from the scores."""

    patients: int
    lesions: int
    significant_lesions: int
    lesions_by_zone: Mapping[str, int]
    sequences: list[str]
    folds: int
    notes: list[str]
    """Sentences on fewer folds, sequences left out, and heads with little to learn from."""
    loss_curves: list[list[float]]
    """For each fold, the mean training loss over equal stretches of its steps."""


@dataclass(frozen=True)
class Manifest:
    recipe: Recipe
    """Its preprocessing names just the sequences that the model needs."""
    seed: int
    folds: list[Fold]
    card: Card
    software_version: str = readerstudy.__version__
    format_version: int = FORMAT_VERSION


def pack_weights(weights: Weights) -> tuple[bytes, str]:
    """The file's content and its SHA-256."""
    content = safetensors.numpy.save(weights)
    return content, hashlib.sha256(content).hexdigest()


def write_bundle(folder: Path, manifest: Manifest, packed_weights: Sequence[bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for fold, content in zip(manifest.folds, packed_weights, strict=True):
        _weights_path(folder, fold).write_bytes(content)
    # Last, so that a folder with a manifest is a whole bundle.
    (folder / MANIFEST).write_text(json.dumps(asdict(manifest), indent=1), encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
        version = fields["format_version"]
        if version == FORMAT_VERSION:
            return _manifest(fields)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{folder.name} is not a model bundle: its {MANIFEST} is missing or damaged. "
            "Give the whole folder that training wrote."
        ) from error
    raise InputError(
        f"{folder.name} is a bundle of format {version}, and this version reads format {FORMAT_VERSION}. "
        "Use the version of ReaderStudy that made it."
    )


def read_weights(folder: Path, fold: Fold) -> Weights:
    # The checksum also ties the file to its fold: another fold's weights have seen these patients.
    path = _weights_path(folder, fold)
    content = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(content).hexdigest() != fold.weights_sha256:
        raise InputError(
            f"{path.name} is missing or is not the file that {MANIFEST} lists. Copy the bundle again."
        )
    return safetensors.numpy.load(content)


def _weights_path(folder: Path, fold: Fold) -> Path:
    return folder / f"fold-{fold.number}.safetensors"


def _manifest(fields: dict[str, Any]) -> Manifest:
    recipe = fields["recipe"]
    cutting = recipe["preprocessing"]
    cutting["shapes"] = {Role(role): tuple(shape) for role, shape in cutting["shapes"].items()}
    cutting["percentiles"] = tuple(cutting["percentiles"])
    fields["recipe"] = Recipe(**recipe | {"preprocessing": Preprocessing(**cutting)})
    fields["folds"] = [Fold(**fold | {"number": int(fold["number"])}) for fold in fields["folds"]]
    fields["card"] = Card(**fields["card"])
    return Manifest(**fields)
