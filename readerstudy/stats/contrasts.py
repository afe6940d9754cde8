"""The design of a mean or a difference: how readers, and how cases, add to its variance.

With columns' values x and their covariance over cases C, the variance is x'Qx + max(sum(M * C), 0).
The first term is the scatter between readers, which already holds the case noise that readers do not share;
the second is the case noise that they do share. For paired readers these are the MS(T:R) and Cov2 - Cov3 of
Obuchowski and Rockette (1995).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.panels import Panel


@dataclass(frozen=True, eq=False)
class Contrast:
    columns: list[int]
    between_readers: FloatArray
    """Q."""
    shared_cases: FloatArray
    """M."""
    reader_df: int
    """0 where no reader is random."""
    readers: int


def contrast(a: Panel, b: Panel | None = None) -> Contrast:
    """For a's mean, or for a minus b, whether their readers are the same, different or partly the same."""
    sides = [(a, 1.0)] if b is None else [(a, 1.0), (b, -1.0)]
    random = [panel for panel, _ in sides if len(panel.readers) > 1]
    if len(random) == 2 and not set(random[0].readers) & set(random[1].readers):
        return _separate_groups(*random)

    # Row r of `deviations` gives reader r's distance from the mean, so Q is a jackknife over readers.
    readers = list(dict.fromkeys(reader for panel in random for reader in panel.readers))
    blocks = []
    for panel, sign in sides:
        size = len(panel.readers)
        block = np.zeros((len(readers), size))
        if size > 1:
            block[[readers.index(r) for r in panel.readers]] = (
                sign * _centring(size) / np.sqrt(size * (size - 1))
            )
        blocks.append(block)
    deviations = np.hstack(blocks)
    between = deviations.T @ deviations
    weights = np.concatenate(
        [np.full(len(panel.readers), sign / len(panel.readers)) for panel, sign in sides]
    )
    fewest = min((len(panel.readers) for panel in random), default=1)
    columns = [column for panel, _ in sides for column in panel.columns]
    return Contrast(columns, between, np.outer(weights, weights) - between, fewest - 1, fewest)


def _separate_groups(a: Panel, b: Panel) -> Contrast:
    """Readers nested in their groups, which have one variance between readers (Hillis 2014)."""
    sizes = np.array([len(a.readers), len(b.readers)])
    group = np.repeat([0, 1], sizes)
    same_group, same_reader = group[:, None] == group, np.eye(len(group), dtype=bool)
    df = len(group) - 2
    between = (same_reader - same_group / sizes[group]) / df * (1 / sizes).sum()
    colleagues = same_group & ~same_reader
    shared = 2 * (colleagues / colleagues.sum() - ~same_group / (~same_group).sum())
    return Contrast([*a.columns, *b.columns], between, shared, df, int(sizes.min()))


def pooled_contrast(modalities: Sequence[Panel]) -> Contrast:
    """For any two of several modalities with the same readers: the classical ANOVA's one error term."""
    count, readers = len(modalities), len(modalities[0].readers)
    across = 2 * _centring(count) / (count - 1) / (readers * (readers - 1))
    return Contrast(
        [column for panel in modalities for column in panel.columns],
        np.kron(across, _centring(readers)),
        np.kron(across, 1 - np.eye(readers)),
        (count - 1) * (readers - 1),
        readers,
    )


def is_factorial(panels: Sequence[Panel]) -> bool:
    """Whether these are two or more modalities, read by the same two or more readers, and nothing else."""
    one_each = len({panel.modality for panel in panels}) == len(panels) > 1
    return one_each and len({panel.readers for panel in panels}) == 1 and len(panels[0].readers) > 1


def _centring(size: int) -> FloatArray:
    return np.eye(size) - 1 / size
