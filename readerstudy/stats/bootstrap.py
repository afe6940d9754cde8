"""Covariances between columns from resampling patients, the same patients for every reader."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from readerstudy.stats.arrays import BoolArray, FloatArray, IntArray
from readerstudy.stats.metrics import Metric

Progress = Callable[[float], None]

# A batch of counts stays in the processor's cache, unless it would be too narrow for a matrix product.
_BATCH_CELLS, _NARROWEST_BATCH, _WIDEST_BATCH = 128_000, 64, 1024


def patient_counts(truth: BoolArray, patient: IntArray, resamples: int, seed: int) -> Iterator[FloatArray]:
    """Batches of (patients, resamples): how often each is drawn, among those with disease and those without.

    Each class draws one patient fewer than it has. Drawing all n understates a variance by (n - 1) / n,
    which matters in a study of 32 cases (Rao and Wu 1988).
    """
    random = np.random.default_rng(seed)
    diseased = np.bincount(patient, truth) > 0
    place_by_class = np.argsort(np.argsort(diseased, kind="stable"))
    healthy = int((~diseased).sum())
    classes = [(first, size) for first, size in ((0, healthy), (healthy, len(diseased) - healthy)) if size]
    width = min(max(_BATCH_CELLS // len(diseased), _NARROWEST_BATCH), _WIDEST_BATCH, resamples)
    # Fresh arrays of this size come from the system each time, which costs more than filling them.
    by_class, cells = np.empty((len(diseased), width), np.float32), np.empty((len(diseased), width), np.intp)
    for start in range(0, resamples, width):
        by_class.fill(0)
        for first, size in classes:
            draws = cells[: max(size - 1, 1)]
            drawn = random.integers(size, size=draws.shape, dtype=np.uint16 if size < 2**15 else np.uint32)
            np.multiply(drawn, width, out=draws, dtype=np.intp)
            draws += first * width + np.arange(width)
            np.add.at(by_class.ravel(), draws.ravel(), np.float32(1))
        yield by_class.take(place_by_class, axis=0)[:, : resamples - start]


def bootstrap_covariances(
    metrics: Sequence[Metric],
    truth: BoolArray,
    patient: IntArray,
    resamples: int,
    seed: int,
    progress: Progress | None = None,
) -> list[FloatArray]:
    """A (columns, columns) matrix for each metric. A column passes over resamples that give it no value."""
    moments = [_Moments(metric.values) for metric in metrics]
    done = 0
    for counts in patient_counts(truth, patient, resamples, seed):
        for metric, running in zip(metrics, moments, strict=True):
            running.add(metric.resampled(counts))
        done += counts.shape[1]
        if progress:
            progress(done / resamples)
    return [running.covariance() for running in moments]


class _Moments:
    """Running sums, so that memory does not grow with the number of resamples."""

    def __init__(self, centre: FloatArray) -> None:
        self.centre = centre[:, None]
        self.count, self.total = np.zeros(len(centre)), np.zeros(len(centre))
        self.products = np.zeros((len(centre), len(centre)))

    def add(self, values: FloatArray) -> None:
        defined = ~np.isnan(values)
        deviations = np.where(defined, values - self.centre, 0)
        self.count += defined.sum(axis=1)
        self.total += deviations.sum(axis=1)
        self.products += deviations @ deviations.T

    def covariance(self) -> FloatArray:
        count = np.maximum(self.count, 2)
        scaled_mean = self.total / np.sqrt(count)
        return (self.products - np.outer(scaled_mean, scaled_mean)) / np.sqrt(np.outer(count - 1, count - 1))
