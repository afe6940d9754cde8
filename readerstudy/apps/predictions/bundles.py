"""Bundles in the storage, which workers and the web server may reach only file by file."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from django.core.files.storage import default_storage
from pydantic import TypeAdapter

from cnn_service import bundle
from readerstudy.apps.files import delete_folder
from readerstudy.apps.predictions.models import TrainedModel

COHORT_TEST = TypeAdapter(bundle.CohortTest)


def store(folder: Path) -> str:
    name = f"bundles/{uuid.uuid4().hex}"
    for path in folder.iterdir():
        with path.open("rb") as file:
            default_storage.save(f"{name}/{path.name}", file)
    return name


def delete(name: str) -> None:
    delete_folder(default_storage, name)


@contextmanager
def fetched(model: TrainedModel) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        for file_name in default_storage.listdir(model.bundle)[1]:
            with default_storage.open(f"{model.bundle}/{file_name}") as file:
                Path(folder, file_name).write_bytes(file.read())
        yield Path(folder)


def manifest_of(model: TrainedModel) -> bundle.Manifest:
    """With the tests made here on its card."""
    stored = _stored_manifest(model.bundle)
    own = [COHORT_TEST.validate_python(trial.result) for trial in model.trials.all() if trial.result]
    return replace(stored, card=replace(stored.card, tests=[*stored.card.tests, *own]))


def zipped(model: TrainedModel) -> bytes:
    with fetched(model) as folder:
        bundle.write_manifest(folder, manifest_of(model))
        return bundle.zipped(folder)


@lru_cache(maxsize=64)
def _stored_manifest(name: str) -> bundle.Manifest:
    with default_storage.open(f"{name}/{bundle.MANIFEST}") as file:
        return bundle.parse_manifest(file.read())
