"""Within one training fold and zone: selection, SMOTE, the choice of classifier, and its thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, compress
from typing import Self

import numpy as np
from imblearn.over_sampling import SMOTE
from sklearn.metrics import roc_curve
from sklearn.preprocessing import StandardScaler

from cnn_service.contract import Lesion, Progress, Recipe, Weights
from cnn_service.folds import split
from cnn_service.learners import BAYES, FOREST, LOGISTIC, NETWORK, SVM
from cnn_service.learners.fitting import fit
from cnn_service.learners.frozen import nested, probability
from cnn_service.system import fewest_patients
from cnn_service.zone_classifiers import HEADS, head_of
from cnn_service.zone_classifiers.scoring import features_of
from readerstudy.stats.arrays import BoolArray, FloatArray, IntArray
from readerstudy.stats.metrics import Auc

CLASSIFIERS = (LOGISTIC, BAYES, SVM, FOREST, NETWORK)
FEWEST_FOR_A_ZONE = 4
_NEIGHBOURS = 5


@dataclass(frozen=True, eq=False)
class Sample:
    lesions: Sequence[Lesion]
    features: FloatArray
    truth: BoolArray

    @classmethod
    def of(cls, recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool]) -> Self:
        return cls(lesions, features_of(recipe, lesions), np.array(labels, bool))

    def where(self, kept: BoolArray) -> Self:
        return type(self)(list(compress(self.lesions, kept)), self.features[kept], self.truth[kept])

    def of_head(self, head: str) -> Self:
        return self.where(np.array([head_of(lesion.zone) == head for lesion in self.lesions], bool))

    @property
    def fewest_patients(self) -> int:
        return fewest_patients(self.lesions, self.truth.tolist())


@dataclass(frozen=True, eq=False)
class Round:
    """One cross-validation by patient."""

    scores: FloatArray
    """(classifiers, lesions), out of fold."""
    aucs: FloatArray
    """(classifiers): the mean over the folds."""
    selections: list[IntArray]


def correlation_selection(features: FloatArray, truth: BoolArray) -> IntArray:
    """The subset of the highest merit (Hall 1999): correlated with the class, and not with each other."""
    with np.errstate(invalid="ignore", divide="ignore"):
        correlations = np.abs(np.nan_to_num(np.corrcoef(np.column_stack([features, truth]).T)))
    np.fill_diagonal(correlations, 1)

    def merit(subset: tuple[int, ...]) -> float:
        return correlations[subset, -1].sum() / np.sqrt(correlations[np.ix_(subset, subset)].sum())

    columns = range(features.shape[1])
    subsets = (subset for size in columns for subset in combinations(columns, size + 1))
    # Rounded, so that of two equal subsets the smaller wins.
    return np.array(max(subsets, key=lambda subset: round(merit(subset), 12)))


def balanced(features: FloatArray, truth: BoolArray, seed: int) -> tuple[FloatArray, BoolArray]:
    """By SMOTE, whose neighbours are nearest on standardised features."""
    scaler = StandardScaler().fit(features)
    neighbours = min(_NEIGHBOURS, int(min(truth.sum(), (~truth).sum())) - 1)
    grown, labels = SMOTE(k_neighbors=neighbours, random_state=seed).fit_resample(
        scaler.transform(features), truth.astype(int)
    )
    return scaler.inverse_transform(grown), labels.astype(bool)


def cross_validated(sample: Sample, seed: int, trees: int, selects: bool = True) -> Round:
    folding = split(sample.lesions, sample.truth.tolist(), seed)
    scores, aucs, selections = np.empty((len(CLASSIFIERS), len(sample.truth))), [], []
    for number in range(1, folding.count + 1):
        held = folding.fold_of_lesion == number
        features, truth = sample.features[~held], sample.truth[~held]
        chosen = correlation_selection(features, truth) if selects else np.arange(features.shape[1])
        training = balanced(features[:, chosen], truth, seed)
        for row, name in enumerate(CLASSIFIERS):
            scores[row, held] = probability(
                fit(name, *training, seed, trees), sample.features[held][:, chosen]
            )
        aucs.append(Auc(scores[:, held], sample.truth[held], np.arange(held.sum())).values)
        selections.append(chosen)
    return Round(scores, np.mean(aucs, axis=0), selections)


def learn(
    recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, progress: Progress
) -> Weights:
    everyone = Sample.of(recipe, lesions, labels)
    weights: Weights = {}
    for done, head in enumerate(HEADS):
        progress(done / len(HEADS))
        own = everyone.of_head(head)
        is_pooled = own.fewest_patients < FEWEST_FOR_A_ZONE
        learnt = _learn_head(everyone if is_pooled else own, seed, recipe.settings["trees"])
        weights |= nested(head, learnt | {"pooled": np.array([is_pooled])})
    return weights


def _learn_head(sample: Sample, seed: int, trees: int) -> Weights:
    """Thresholds come from inner out-of-fold scores, since a forest is nearly perfect on its own rows."""
    inner = cross_validated(sample, seed, trees)
    best = int(inner.aucs.round(12).argmax())
    chosen = correlation_selection(sample.features, sample.truth)
    classifier = fit(
        CLASSIFIERS[best], *balanced(sample.features[:, chosen], sample.truth, seed), seed, trees
    )
    false_share, true_share, thresholds = roc_curve(sample.truth, inner.scores[best], drop_intermediate=False)
    negatives = inner.scores[best, ~sample.truth]
    return nested("classifier", classifier) | {
        "best": np.array([best]),
        "selected": chosen,
        "typical": sample.features.mean(axis=0),
        "percentiles": np.percentile(negatives, np.arange(1, 101), method="inverted_cdf"),
        # The curve's first point has no threshold.
        "corner": thresholds[1:][[np.hypot(false_share, 1 - true_share)[1:].argmin()]],
    }
