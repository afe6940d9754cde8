"""Does a model survive another hospital? Train on each site and on all, and test on each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, permutations

import numpy as np
from pydantic import TypeAdapter

from cnn_service import sequences
from cnn_service.contract import Lesion, Recipe
from cnn_service.evaluation import Cases, Difference, Performance
from cnn_service.folds import split
from cnn_service.monitor import Checkpoints, Monitor
from cnn_service.prediction import score
from cnn_service.shuffling import AgainstChance, shuffled_labels
from cnn_service.training import cross_validate, require_labels, run_name
from readerstudy.errors import InputError
from readerstudy.stats.arrays import BoolArray, FloatArray

ALL_SITES = "All sites"
SEQUENCES = ["t2+adc", "t2", "adc"]
PERMUTATIONS = 100
MAX_PERMUTATIONS = 1_000
MAX_SITES = 10


@dataclass(frozen=True, eq=False)
class Site:
    name: str
    lesions: Sequence[Lesion]
    labels: Sequence[bool]


@dataclass(frozen=True)
class Cell:
    tested_on: str
    performance: Performance


@dataclass(frozen=True)
class Row:
    trained_on: str
    cells: list[Cell]


@dataclass(frozen=True)
class Move:
    """A model of one site, taken to another. A positive difference is a loss."""

    home: str
    away: str
    against_home: Difference | None
    """Its result at home minus its result away, which is on other patients."""
    against_local: Difference | None
    """The result of the away site's own model minus this one's, on the same patients."""


@dataclass(frozen=True)
class Matrix:
    zone: str
    rows: list[Row]
    moves: list[Move]


@dataclass(frozen=True)
class ShuffleTest:
    trained_on: str
    permutations: int
    auc: AgainstChance
    accuracy: AgainstChance

    @property
    def measures(self) -> tuple[AgainstChance, AgainstChance]:
        return self.auc, self.accuracy


@dataclass(frozen=True)
class Transfer:
    """Of one set of sequences."""

    sequences: str
    matrices: list[Matrix]
    """Of all lesions, and then by zone."""
    shuffle_tests: list[ShuffleTest]
    notes: list[str]


TRANSFERS = TypeAdapter(list[Transfer])
Report = Callable[[float, str], None]


def compare_sites(
    sites: Sequence[Site],
    recipes: Sequence[Recipe],
    seed: int,
    shuffles: int,
    report: Report = lambda share, step: None,
    checkpoints: Checkpoints | None = None,
) -> list[Transfer]:
    """One result for each recipe. With a single site, there is just its own cell and the shuffling test."""
    require_shuffles(shuffles)
    _require_usable(sites)
    groups = [site.lesions for site in sites]
    plans: dict[str, tuple[Recipe, list[str]]] = {}
    for recipe, notes in (sequences.narrowed(recipe, *groups) for recipe in recipes):
        plans.setdefault(sequences.inputs(recipe), (recipe, notes))
    runs = _Runs(len(plans) * (len(sites) + (len(sites) > 1)) * (1 + shuffles), report, checkpoints)
    return [
        _Experiment(sites, recipe, seed, runs).result(shuffles, notes) for recipe, notes in plans.values()
    ]


def require_shuffles(shuffles: int) -> None:
    if not 0 <= shuffles <= MAX_PERMUTATIONS:
        raise InputError(f"The number of shuffles must be from 0 to {MAX_PERMUTATIONS:,}.")


def _require_usable(sites: Sequence[Site]) -> None:
    if not 1 <= len(sites) <= MAX_SITES:
        raise InputError(f"Give 1 to {MAX_SITES} sites.")
    if len({ALL_SITES, *(site.name for site in sites)}) <= len(sites):
        raise InputError(f"Each site needs a name of its own, other than {ALL_SITES}.")
    for site in sites:
        try:
            require_labels(site.lesions, site.labels)
            split(site.lesions, site.labels, 0)
        except InputError as refusal:
            raise InputError(f"{site.name}: {refusal}") from refusal


class _Runs:
    """Counts the cross-validations, and keeps the scores of each so that none is done twice after a kill."""

    def __init__(self, count: int, report: Report, checkpoints: Checkpoints | None) -> None:
        self._count, self._done, self._report = count, 0, report
        self._checkpoints: Checkpoints = {} if checkpoints is None else checkpoints

    def scores(self, name: str, step: str, work: Callable[[Monitor], FloatArray]) -> FloatArray:
        if not (content := self._checkpoints.get(name)):
            monitor = Monitor(lambda share: self._report((self._done + share) / self._count, step))
            content = self._checkpoints[name] = work(monitor).tobytes()
        self._done += 1
        return np.frombuffer(content)


class _Experiment:
    def __init__(self, sites: Sequence[Site], recipe: Recipe, seed: int, runs: _Runs) -> None:
        self._recipe, self._seed, self._runs = recipe, seed, runs
        rows = [
            (lesion, label, number)
            for number, site in enumerate(sites)
            for lesion, label in zip(site.lesions, site.labels, strict=True)
            if sequences.is_scorable(recipe, lesion)
        ]
        self._lesions, labels, numbers = (list(column) for column in zip(*rows, strict=True))
        sequences.require_input(recipe, self._lesions)
        self._cases, self._site = Cases.of(self._lesions, labels), np.array(numbers)
        self._sites = [site.name for site in sites]
        self._members = {name: self._site == number for number, name in enumerate(self._sites)}
        if len(sites) > 1:
            self._members[ALL_SITES] = np.ones(len(rows), bool)
        self._name = "-".join(
            [run_name(recipe, self._lesions, labels, seed), *map(str, np.bincount(numbers))]
        )

    def result(self, shuffles: int, notes: list[str]) -> Transfer:
        everyone = np.ones(len(self._lesions), bool)
        scores = {name: self._run(name, 0, self._cases.truth, everyone) for name in self._members}
        return Transfer(
            sequences.inputs(self._recipe),
            [self._matrix(scores, zone) for zone in self._cases.strata()],
            [self._shuffle_test(name, scores[name], shuffles) for name in self._members if shuffles],
            [
                *notes,
                *self._fold_notes(),
                *sequences.gap_note([sequences.gaps(self._recipe, one) for one in self._lesions]),
            ],
        )

    def _run(self, trained_on: str, shuffle: int, truth: BoolArray, scored: BoolArray) -> FloatArray:
        """As in any prediction, a patient whom two sites share gets the fold that left them out."""
        members = self._members[trained_on]

        def work(monitor: Monitor) -> FloatArray:
            lesions = list(compress(self._lesions, members))
            fitted = cross_validate(self._recipe, lesions, truth[members].tolist(), self._seed, monitor)
            found = score(
                fitted.ensemble, list(compress(self._lesions, scored)), lambda _: monitor.progress(1)
            )
            values = np.full(len(scored), np.nan)
            values[scored] = [one.value for one in found]
            return values

        step = f"Training on {trained_on}, with {sequences.inputs(self._recipe)}"
        name = f"{self._name}-{list(self._members).index(trained_on)}-{shuffle}"
        return self._runs.scores(name, f"{step}: shuffle {shuffle}" if shuffle else step, work)

    def _at(self, site: str, scores: FloatArray) -> FloatArray:
        return np.where(self._members[site], scores, np.nan)

    def _matrix(self, scores: Mapping[str, FloatArray], zone: str) -> Matrix:
        rows = [
            Row(
                name,
                [Cell(site, self._cases.performance(self._at(site, own), zone)) for site in self._members],
            )
            for name, own in scores.items()
        ]
        moves = []
        for home, away in permutations(self._sites, 2):
            moved = self._at(away, scores[home])
            rivals = (self._at(site, scores[site]) for site in (home, away))
            moves.append(Move(home, away, *(self._cases.difference(rival, moved, zone) for rival in rivals)))
        return Matrix(zone, rows, moves)

    def _shuffle_test(self, trained_on: str, scores: FloatArray, shuffles: int) -> ShuffleTest:
        cases, members = self._cases, self._members[trained_on]
        figures = []
        for shuffle in range(1, shuffles + 1):
            truth = shuffled_labels(
                cases.truth, cases.patient, self._site, np.random.default_rng([self._seed, shuffle])
            )
            found = self._run(trained_on, shuffle, truth, members)
            figures.append(Cases(truth, cases.patient, cases.zones).auc_and_accuracy(found))
        observed = cases.auc_and_accuracy(self._at(trained_on, scores))
        return ShuffleTest(trained_on, shuffles, *map(AgainstChance.of, observed, zip(*figures, strict=True)))

    def _fold_notes(self) -> Iterator[str]:
        for name, members in self._members.items():
            lesions, labels = list(compress(self._lesions, members)), self._cases.truth[members].tolist()
            if why_fewer := split(lesions, labels, self._seed).why_fewer:
                yield f"{name}: {why_fewer}"
