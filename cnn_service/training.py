"""Cross-validation by patient, the same for every model family."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from cnn_service import bundle
from cnn_service.contract import Lesion, Progress, Recipe, Score
from cnn_service.families import family_named
from cnn_service.folds import Split, patients_of, split
from cnn_service.prediction import predict
from cnn_service.sequences import narrow_to_shared, require_patches
from readerstudy.errors import InputError

_LOSS_CURVE_POINTS = 30


@dataclass(frozen=True)
class Training:
    manifest: bundle.Manifest
    out_of_fold: list[Score]
    """In the order of the lesions."""


def train(
    lesions: Sequence[Lesion],
    labels: Sequence[bool],
    out_dir: Path,
    recipe: Recipe,
    seed: int = 0,
    progress: Progress = lambda done: None,
) -> Training:
    """Fit one model a fold and write the bundle. Nothing is written unless every fold finishes."""
    _require_labels(lesions, labels)
    if (out_dir / bundle.MANIFEST).exists():
        raise InputError(f"{out_dir.name} already holds a model. Choose another folder.")
    family = family_named(recipe.family)
    folding = split(lesions, labels, seed)
    recipe, sequence_notes = narrow_to_shared(recipe, lesions)
    require_patches(recipe, lesions)

    def report(number: int, done: float) -> None:
        progress((number - 1 + done) / folding.count)

    folds, packed_weights, loss_curves = [], [], []
    for number in range(1, folding.count + 1):
        seen = folding.fold_of_lesion != number
        fold_seed = int(np.random.SeedSequence([seed, number]).generate_state(1)[0])
        fit = family.fit(
            recipe,
            list(compress(lesions, seen)),
            list(compress(labels, seen)),
            fold_seed,
            partial(report, number),
        )
        content, checksum = bundle.pack_weights(fit.weights)
        left_out = list(compress(lesions, ~seen))
        keys = sorted({lesion.patient_key for lesion in left_out})
        fingerprints = sorted({mark for lesion in left_out for mark in lesion.fingerprints})
        folds.append(bundle.Fold(number, keys, fingerprints, checksum))
        packed_weights.append(content)
        loss_curves.append(_loss_curve(fit.losses))

    heads = [family.head(lesion.zone) for lesion in lesions]
    card = bundle.Card(
        patients=len(set(patients_of(lesions))),
        lesions=len(lesions),
        significant_lesions=int(sum(labels)),
        lesions_by_zone=dict(Counter(lesion.zone for lesion in lesions)),
        sequences=[role.label for role in recipe.preprocessing.shapes],
        folds=folding.count,
        notes=[*filter(None, [folding.why_fewer]), *sequence_notes, *_head_notes(heads, labels, folding)],
        loss_curves=loss_curves,
    )
    manifest = bundle.Manifest(recipe, seed, folds, card)
    bundle.write_bundle(out_dir, manifest, packed_weights)
    # From the files, so that these are the scores that anyone else will get from this bundle.
    return Training(manifest, predict(out_dir, lesions))


def _require_labels(lesions: Sequence[Lesion], labels: Sequence[bool]) -> None:
    if not lesions:
        raise InputError("There are no lesions to train on. Import findings with their truth first.")
    for lesion, label in zip(lesions, labels, strict=True):
        if label not in (True, False):
            raise InputError(f"Lesion {lesion.lesion_id} has no yes/no truth. Give one, or leave it out.")


def _loss_curve(losses: Sequence[float]) -> list[float]:
    stretches = np.array_split(np.asarray(losses), _LOSS_CURVE_POINTS)
    return [round(float(stretch.mean()), 5) for stretch in stretches if stretch.size]


def _head_notes(heads: Sequence[str], labels: Sequence[bool], folding: Split) -> Iterator[str]:
    for head in sorted(set(heads)):
        own = np.array(heads) == head
        starved = sum(
            len(set(compress(labels, own & (folding.fold_of_lesion != number)))) < 2
            for number in range(1, folding.count + 1)
        )
        if starved:
            yield (
                f"In {starved} of {folding.count} folds the {head} head did not have both classes "
                "to learn from, so its scores mean little."
            )
