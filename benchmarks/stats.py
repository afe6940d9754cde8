"""The bootstrap beside scipy's, Obuchowski-Rockette beside scikit-learn's AUC alone, scale, and start-up.

Peers run on one thread, as we do, and every figure is the best of several runs of processor time.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy import stats
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks import Measurement
from readerstudy.stats import Ratings, Settings
from readerstudy.stats.analysis import infer_auc
from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.metrics import Auc
from readerstudy.stats.panels import chosen_comparisons, find_panels
from readerstudy.stats.ratings import Case, Column
from readerstudy.stats.results import Inference
from readerstudy.tables.ratings import ratings_csv

T = TypeVar("T")

SCALES = {"five-point": True, "continuous": False}
# The system reports the peak of a waited-for child, and would count this process's own memory at the fork.
_PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "used = resource.getrusage(resource.RUSAGE_CHILDREN); print(used.ru_utime + "
    "used.ru_stime, used.ru_maxrss)"
)


def run() -> Iterator[Measurement]:
    with threadpool_limits(1):
        for scale in SCALES:
            yield _bootstrap(scale)
        for scale in SCALES:
            yield _obuchowski_rockette(scale)
    with tempfile.TemporaryDirectory() as folder:
        yield _start_up(Path(folder))
        for scale in SCALES:
            yield from _growth(Path(folder), scale)


def _table(modalities: int, readers: int, cases: int, scale: str) -> Ratings:
    random = np.random.default_rng(0)
    truth = random.permutation(cases) < cases // 2
    scores = 1.5 * truth + random.normal(0, 0.7, cases) + random.normal(0, 0.7, (modalities * readers, cases))
    return Ratings(
        tuple(
            Column(f"R{reader}", f"M{modality}")
            for modality in range(modalities)
            for reader in range(readers)
        ),
        tuple(Case(str(index), diseased) for index, diseased in enumerate(truth.tolist())),
        np.round(scores + 2.25).clip(1, 5) if SCALES[scale] else scores.round(6),
    )


def _best(work: Callable[[], T], runs: int) -> tuple[float, T]:
    seconds = []
    for _ in range(runs):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def _ours(table: Ratings, settings: Settings) -> Inference:
    ratings = Ratings(table.columns, table.cases, table.scores)  # A copy with nothing cached.
    panels = find_panels(ratings.columns)
    auc = Auc(ratings.scores, ratings.truth, ratings.patient)
    return infer_auc(ratings, auc, panels, chosen_comparisons(panels, settings), settings)


def _vectorised_auc(healthy: FloatArray, diseased: FloatArray, axis: int) -> FloatArray:
    ranks = stats.rankdata(np.concatenate([healthy, diseased], axis), axis=axis)[..., healthy.shape[axis] :]
    return (ranks.mean(axis) - (diseased.shape[axis] + 1) / 2) / healthy.shape[axis]


def _bootstrap(scale: str) -> Measurement:
    table = _table(1, 1, 2_000, scale)
    samples = (table.scores[0, ~table.truth], table.scores[0, table.truth])
    options = {"n_resamples": 10_000, "vectorized": True, "method": "percentile", "batch": 50, "rng": 0}
    theirs, peer = _best(lambda: stats.bootstrap(samples, _vectorised_auc, **options), runs=3)
    ours, found = _best(lambda: _ours(table, Settings()).estimates[0], runs=5)
    assert found.ci
    np.testing.assert_allclose(found.ci, peer.confidence_interval, atol=0.002)
    detail = f"{ours:.3f} s against {theirs:.2f} s"
    return Measurement(f"10,000 resamples of 2,000 cases, {scale}, against scipy", theirs / ours, 10, detail)


def _obuchowski_rockette(scale: str) -> Measurement:
    table = _table(2, 20, 2_000, scale)
    theirs, aucs = _best(lambda: [roc_auc_score(table.truth, scores) for scores in table.scores], runs=10)
    ours, found = _best(lambda: _ours(table, Settings("or")), runs=10)
    np.testing.assert_allclose([e.estimate for e in found.estimates], np.reshape(aucs, (2, 20)).mean(axis=1))
    detail = f"{1000 * ours:.1f} ms against {1000 * theirs:.0f} ms"
    return Measurement(f"OR of 2 x 20 x 2,000, {scale}, against 40 roc_auc_score", theirs / ours, 5, detail)


def _command(folder: Path, table: Ratings) -> list[str]:
    (folder / "ratings.csv").write_bytes(ratings_csv(table))
    return [sys.executable, "-m", "readerstudy", "analyze", str(folder / "ratings.csv"), "--json"]


def _start_up(folder: Path) -> Measurement:
    command, seconds = _command(folder, _table(2, 6, 200, "five-point")), []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds.append(time.perf_counter() - start)
    name = "readerstudy analyze on 2 x 6 x 200, one second against its time"
    return Measurement(name, 1 / min(seconds), 1, f"{min(seconds):.2f} s on the clock")


def _growth(folder: Path, scale: str) -> Iterator[Measurement]:
    """The whole command with its defaults, reading the file included."""
    used = []
    for cases in (5_000, 20_000):
        command = [sys.executable, "-c", _PEAK_MEMORY, *_command(folder, _table(2, 50, cases, scale))]
        printed = subprocess.check_output(command, env=os.environ | {"OMP_NUM_THREADS": "1"})
        used.append([float(number) for number in printed.split()])
    (small_seconds, small_kib), (seconds, kib) = used
    name = f"2 x 50 x 20,000, {scale}"
    detail = f"{seconds:.1f} s, and {small_seconds:.1f} s for a quarter of the cases"
    yield Measurement(f"{name}, linear growth against its time", 4 * small_seconds / seconds, 0.75, detail)
    detail = f"{kib * 1024 / 1e6:.0f} MB, and {small_kib * 1024 / 1e6:.0f} MB for a quarter of the cases"
    yield Measurement(f"{name}, 1 GB against its memory", 1e9 / (kib * 1024), 1, detail)
