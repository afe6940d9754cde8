"""Testing a model on a later or an external cohort: only on the patients who are new to it."""

from itertools import compress
from pathlib import Path

import numpy as np

import cnn_service
from cnn_service import sequences
from cnn_service.bundle import CohortTest, read_ensemble
from cnn_service.contract import Progress
from cnn_service.evaluation import Cases
from cnn_service.families import system_of
from cnn_service.prediction import score, unseeing_weights
from cnn_service.report import Report
from cnn_service.system import Judged
from readerstudy.apps.predictions.inputs.subjects import NUMBER_MARK
from readerstudy.apps.predictions.lesions import Labelled
from readerstudy.apps.predictions.notes import independence_note
from readerstudy.errors import InputError
from readerstudy.stats.thresholds import part_of


def validate(folder: Path, data: Labelled, progress: Progress) -> tuple[CohortTest, Report | None]:
    manifest, ensemble, tested = cnn_service.read_manifest(folder), read_ensemble(folder), data.provenance
    recipe, system, lesions, labels = manifest.recipe, system_of(manifest.recipe), data.lesions, data.labels
    notes = [*independence_note(manifest.card.provenance, tested.sites), *data.notes]
    scorable = [sequences.is_scorable(recipe, lesion) for lesion in lesions]
    if any(scorable) and not recipe.takes_patches:
        notes += sequences.left_out_note(recipe, lesions)
        lesions, labels = list(compress(lesions, scorable)), list(compress(labels, scorable))
    sequences.require_input(recipe, lesions)
    scores = score(ensemble, lesions, part_of(progress, 0, 0.5 if system else 1))
    is_new = _are_new(lesions, manifest, tested.sites)
    located = [not lesion.is_whole_exam for lesion in lesions]
    values = np.where(is_new, [one.value for one in scores], np.nan)[located]
    cases = Cases.of([*compress(lesions, located)], [*compress(labels, located)]) if any(located) else None
    if not cases or (performance := cases.by_zone(values))[0].auc is None:
        raise InputError(
            f"{sum(is_new)} of the cohort's {len(scores)} lesions are of patients who are new to the model. "
            "A test needs three such patients with a significant lesion, and three with another."
        )
    lesions, labels, scores = (
        [*compress(lesions, is_new)],
        [*compress(labels, is_new)],
        [*compress(scores, is_new)],
    )
    notes += sequences.gap_note([one.gaps for one in scores])
    if known := is_new.count(False):
        notes.append(f"{known} of {len(is_new)} lesions are of training patients, and were left out.")
    result = CohortTest(
        ", ".join(tested.sources), ", ".join(tested.sites), tested.is_simulated, performance, notes
    )
    if not system:
        return result, None
    judged = Judged(recipe, lesions, labels, scores, unseeing_weights(ensemble, lesions), manifest.seed)
    return result, system.report(judged, part_of(progress, 0.5, 1))


def _are_new(
    lesions: list[cnn_service.Lesion], manifest: cnn_service.Manifest, sites: list[str]
) -> list[bool]:
    """Two hospitals may use the same numbers, so at another site a number alone makes nobody known."""
    known = {mark for fold in manifest.folds for mark in (*fold.patient_keys, *fold.fingerprints)}
    if all(map(manifest.card.provenance.is_elsewhere, sites)):
        known = {mark for mark in known if not mark.startswith(NUMBER_MARK)}
    return [known.isdisjoint([lesion.patient_key, *lesion.fingerprints]) for lesion in lesions]
