"""Training a model on cohorts, and scoring findings with it."""

import tempfile
import uuid
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict, replace
from pathlib import Path

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

import cnn_service
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Exam, Finding
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.predictions.lesions import cut_lesions
from readerstudy.apps.predictions.models import Score, TrainedModel
from readerstudy.apps.truth.services import finding_outcomes
from readerstudy.errors import InputError

_CUTTING_SHARE = 0.1
# A sequence that this share of the lesions has is worth more than the few that lack it.
_COMMON_SHARE = 0.9


def train(model: TrainedModel, to_score: QuerySet[Finding], progress: Progress) -> None:
    """to_score: the findings that it is for, which decide the sequences that it may rely on."""
    exams = Exam.objects.filter(cohort__in=model.cohorts.all(), exclusion="")
    outcomes = finding_outcomes(exams, model.significant_grade_group)
    if not outcomes:
        raise InputError("Those cohorts have no finding with a known truth to train on.")
    recipe = cnn_service.recipe_for(model.family, model.preset)
    lesions = cut_lesions(
        Finding.objects.filter(exam__in=exams) | to_score,
        recipe.preprocessing,
        lambda share: progress(share * _CUTTING_SHARE, "Cutting patches around the findings"),
    )
    labelled = {pk: lesion for pk, lesion in lesions.items() if pk in outcomes}
    targets = [lesions[pk] for pk in to_score.values_list("pk", flat=True)]
    usable, notes = _with_common_sequences(labelled, targets)

    with tempfile.TemporaryDirectory() as folder:
        training = cnn_service.train(
            list(usable.values()),
            [outcomes[pk] for pk in usable],
            Path(folder),
            recipe,
            model.seed,
            lambda share: progress(_CUTTING_SHARE + share * (1 - _CUTTING_SHARE), "Training the folds"),
        )
        model.bundle = f"bundles/{uuid.uuid4().hex}"
        for path in Path(folder).iterdir():
            with path.open("rb") as file:
                default_storage.save(f"{model.bundle}/{path.name}", file)
    card = training.manifest.card
    model.card = asdict(card) | {"notes": [*card.notes, *notes]}
    model.is_simulated = exams.filter(is_simulated=True).exists()
    with transaction.atomic():
        model.save()
        trail.record("model.trained", model, None, seed=model.seed, lesions=card.lesions, folds=card.folds)


def score(model: TrainedModel, findings: QuerySet[Finding], progress: Progress) -> None:
    """A patient whom the model trained on gets the fold that left them out."""
    unscored = findings.exclude(pk__in=Score.objects.filter(model=model).values("finding"))
    if not unscored.exists():
        return
    with tempfile.TemporaryDirectory() as name:
        bundle = Path(name)
        for file_name in default_storage.listdir(model.bundle)[1]:
            with default_storage.open(f"{model.bundle}/{file_name}") as file:
                (bundle / file_name).write_bytes(file.read())
        preprocessing = cnn_service.read_manifest(bundle).recipe.preprocessing
        lesions = cut_lesions(unscored, preprocessing, lambda share: progress(share, "Scoring the findings"))
        scores = cnn_service.predict(bundle, list(lesions.values()))
    rows = (
        Score(model=model, finding_id=pk, value=one.value, head=one.head, fold=one.fold)
        for pk, one in zip(lesions, scores, strict=True)
    )
    Score.objects.bulk_create(rows, ignore_conflicts=True)


def _with_common_sequences(
    lesions: dict[int, cnn_service.Lesion], targets: Collection[cnn_service.Lesion]
) -> tuple[dict[int, cnn_service.Lesion], list[str]]:
    """The lesions that have the common sequences, with just those, and what to say of the rest."""
    counts = Counter(role for lesion in lesions.values() for role in lesion.patches)
    lacked = {role for role in counts if any(role not in target.patches for target in targets)}
    common = {role for role in counts if counts[role] >= _COMMON_SHARE * len(lesions)} - lacked
    usable = {
        pk: replace(
            lesion, patches={role: patch for role, patch in lesion.patches.items() if role not in lacked}
        )
        for pk, lesion in lesions.items()
        if common <= lesion.patches.keys()
    }
    notes = [
        f"Some of the study's findings lack {role.label}, so it was withheld." for role in sorted(lacked)
    ]
    if left_out := len(lesions) - len(usable):
        notes.append(
            f"{left_out} of {len(lesions)} lesions were left out: they lack a sequence that the rest have."
        )
    return usable, notes
