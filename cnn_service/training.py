"""Cross-validation by patient, the same for every model family."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

import readerstudy
from cnn_service import bundle, sequences
from cnn_service.contract import Lesion, Recipe, Score
from cnn_service.evaluation import Cases
from cnn_service.families import family_named, system_of
from cnn_service.folds import patients_of, split
from cnn_service.monitor import Curves, FoldWatch, Monitor, loss_curve
from cnn_service.prediction import score, unseeing_weights
from cnn_service.report import Report, write_report
from cnn_service.system import Judged
from readerstudy.errors import InputError
from readerstudy.stats.arrays import BoolArray

# Of a radiomics system's training. Its report takes the rest.
_FITTING_SHARE = 0.6


@dataclass(frozen=True)
class Training:
    manifest: bundle.Manifest
    out_of_fold: list[Score]
    """In the order of the lesions, without any that has none of the model's sequences."""
    report: Report | None = None
    """Of a radiomics system."""


@dataclass(frozen=True, eq=False)
class CrossValidation:
    ensemble: bundle.Ensemble
    curves: Curves
    notes: list[str]


def train(
    lesions: Sequence[Lesion],
    labels: Sequence[bool],
    out_dir: Path,
    recipe: Recipe,
    seed: int = 0,
    monitor: Monitor | None = None,
    provenance: bundle.Provenance | None = None,
    to_score: Sequence[Lesion] = (),
    data_notes: Sequence[str] = (),
) -> Training:
    """Fit one model a fold and write the bundle. Nothing is written unless every fold finishes.

    to_score: the lesions that it is meant for, if known. It does without a sequence that these lack.
    """
    require_labels(lesions, labels)
    if (out_dir / bundle.MANIFEST).exists():
        raise InputError(f"{out_dir.name} already holds a model. Choose another folder.")
    recipe, notes = sequences.narrowed(recipe, lesions, to_score)
    scorable = [sequences.is_scorable(recipe, lesion) for lesion in lesions]
    notes += [*data_notes, *sequences.left_out_note(recipe, lesions)]
    lesions, labels = list(compress(lesions, scorable)), list(compress(labels, scorable))
    sequences.require_input(recipe, lesions)
    if with_gaps := sum(bool(sequences.gaps(recipe, lesion)) for lesion in lesions):
        notes.append(
            f"{with_gaps} of {len(lesions)} lesions lack a sequence. They were scored from the rest, and not "
            "learnt from."
        )

    monitor = monitor or Monitor()
    system, progress = system_of(recipe), monitor.progress
    fitting = _FITTING_SHARE if system else 1.0
    folding = replace(monitor, progress=lambda share: progress(share * fitting))
    fitted = cross_validate(recipe, lesions, labels, seed, folding)
    scores = score(fitted.ensemble, lesions, lambda share: progress(fitting))
    report = None
    if system:
        unseeing = unseeing_weights(fitted.ensemble, lesions)
        judged = Judged(recipe, lesions, labels, scores, unseeing, seed, fitted.ensemble.weights)
        report = system.report(judged, lambda share: progress(fitting + share * (1 - fitting)))
        notes += system.notes(recipe, fitted.ensemble.weights)
    located = [not lesion.is_whole_exam for lesion in lesions]
    scores = list(compress(scores, located))
    cases = Cases.of([*compress(lesions, located)], [*compress(labels, located)])
    card = bundle.Card(
        provenance=provenance or bundle.Provenance(),
        patients=len(set(patients_of(lesions))),
        lesions_by_zone=dict(Counter(filter(None, cases.zones))),
        notes=[*fitted.notes, *notes],
        loss_curves=fitted.curves,
        out_of_fold=cases.by_zone(np.array([one.value for one in scores])),
    )
    manifest = bundle.Manifest(recipe, seed, list(fitted.ensemble.folds), card)
    if report:
        write_report(out_dir, report)
    bundle.write_bundle(out_dir, manifest, fitted.ensemble.weights)
    return Training(manifest, scores, report)


def cross_validate(
    recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, monitor: Monitor
) -> CrossValidation:
    family = family_named(recipe.family)
    if system := system_of(recipe):
        system.require_enough(lesions, labels)
    folding = split(lesions, labels, seed)
    complete = np.array([not sequences.gaps(recipe, lesion) for lesion in lesions])
    learnt_from = [complete & (folding.fold_of_lesion != number) for number in range(1, folding.count + 1)]
    if not all(_has_both_classes(labels, seen) for seen in learnt_from):
        raise InputError(
            f"Too few patients of one class have all of {sequences.labels(recipe.sequences)}. "
            "Import the missing series, or choose fewer sequences."
        )

    run = "" if monitor.checkpoints is None else run_name(recipe, lesions, labels, seed)
    folds, weights = [], []
    curves: Curves = []
    for number, seen in enumerate(learnt_from, 1):
        fold_seed = int(np.random.SeedSequence([seed, number]).generate_state(1)[0])
        watch = FoldWatch(monitor, f"{run}-{number}", curves, folding.count)
        fit = family.fit(recipe, [*compress(lesions, seen)], [*compress(labels, seen)], fold_seed, watch)
        left_out = list(compress(lesions, folding.fold_of_lesion == number))
        keys = sorted({lesion.patient_key for lesion in left_out})
        fingerprints = sorted({mark for lesion in left_out for mark in lesion.fingerprints})
        folds.append(bundle.Fold(number, keys, fingerprints, bundle.checksum(fit.weights)))
        weights.append(fit.weights)
        curves.append(loss_curve(fit.losses, len(fit.losses)))

    heads = [family.head(lesion.zone) for lesion in lesions]
    notes = [*filter(None, [folding.why_fewer]), *_head_notes(heads, labels, learnt_from)]
    return CrossValidation(bundle.Ensemble(recipe, folds, weights), curves, notes)


def run_name(recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int) -> str:
    """A digest of all that decides a run, so that no checkpoint serves other folds or other data."""
    zones, patients = [lesion.zone for lesion in lesions], patients_of(lesions).tolist()
    digest = hashlib.sha256(
        repr((readerstudy.__version__, recipe, seed, zones, patients, [*map(bool, labels)])).encode()
    )
    for lesion in lesions:
        for role in recipe.sequences:
            digest.update(lesion.patches[role].tobytes() if role in lesion.patches else b"gap")
        digest.update(repr(sorted(lesion.measures.items())).encode())
        digest.update(lesion.place.digest() if lesion.place else b"")
    return digest.hexdigest()[:32]


def require_labels(lesions: Sequence[Lesion], labels: Sequence[bool]) -> None:
    if not lesions:
        raise InputError("There are no lesions to train on. Import findings with their truth first.")
    for lesion, label in zip(lesions, labels, strict=True):
        if label not in (True, False):
            raise InputError(f"Lesion {lesion.lesion_id} has no yes/no truth. Give one, or leave it out.")


def _has_both_classes(labels: Sequence[bool], among: BoolArray) -> bool:
    return len(set(compress(labels, among))) == 2


def _head_notes(
    heads: Sequence[str], labels: Sequence[bool], learnt_from: Sequence[BoolArray]
) -> Iterator[str]:
    for head in sorted(set(heads)):
        own = np.array(heads) == head
        if starved := sum(not _has_both_classes(labels, own & seen) for seen in learnt_from):
            yield (
                f"In {starved} of {len(learnt_from)} folds the {head} head did not have both classes "
                "to learn from, so its scores mean little."
            )
