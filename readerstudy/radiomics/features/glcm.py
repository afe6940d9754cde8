"""Grey-level co-occurrence: a symmetric matrix for each of 13 directions, and the mean of their features."""

import numpy as np

from readerstudy.imaging.geometry import FloatArray
from readerstudy.radiomics.features.batch import (
    Batch,
    IntArray,
    information,
    over_directions,
    ratio,
    table,
    tally,
)

NAMES = (
    *("Autocorrelation", "ClusterProminence", "ClusterShade", "ClusterTendency", "Contrast", "Correlation"),
    *("DifferenceAverage", "DifferenceEntropy", "DifferenceVariance", "Id", "Idm", "Idmn", "Idn", "Imc1"),
    *("Imc2", "InverseVariance", "JointAverage", "JointEnergy", "JointEntropy", "MCC", "MaximumProbability"),
    *("SumAverage", "SumEntropy", "SumSquares"),
)
_ROUNDING = 1e-12
_DENSE_CELLS = 4_000_000


def features(batch: Batch) -> list[FloatArray]:
    ahead = batch.ahead.copy()
    # Where no two voxels touch there is no matrix, so each voxel is paired with itself.
    untouched = ~np.logical_or.reduceat(ahead.any(axis=0), batch.starts)
    ahead[0] = np.where(batch.spread(untouched), batch.level, ahead[0])
    matrices = len(ahead) * batch.count
    own, paired = batch.level.astype(np.int16), ahead > 0
    of_pair = (np.arange(0, matrices, batch.count)[:, None] + batch.region)[paired]
    # Only the upper triangle, where a cell holds its mirror image's share too.
    matrix, low, high, count = tally(
        of_pair, *(pick(ahead, own)[paired].astype(np.intp) for pick in (np.minimum, np.maximum))
    )
    pairs = np.bincount(matrix, count, matrices)
    share = count / pairs[matrix]
    cell = np.where(low == high, share, share / 2)

    bound = batch.level_bound
    marginal = (table(matrix, low, share, matrices, bound) + table(matrix, high, share, matrices, bound)) / 2
    of_gap = table(matrix, high - low, share, matrices, bound)
    of_sum = table(matrix, high + low, share, matrices, 2 * bound)
    gap, total = np.arange(bound, dtype=float), np.arange(2 * bound, dtype=float)
    top_level = np.tile(np.maximum.reduceat(batch.level, batch.starts), len(ahead))

    sum_average, gap_average, contrast = of_sum @ total, of_gap @ gap, of_gap @ gap**2
    centred = total - sum_average[:, None]
    second = of_sum * centred * centred
    third = second * centred
    tendency = second.sum(axis=1)
    variance, covariance = (tendency + contrast) / 4, (tendency - contrast) / 4
    variance[variance < _ROUNDING] = 0

    entropy = information(marginal).sum(axis=1)
    joint_entropy = np.bincount(matrix, -share * np.log2(cell), matrices)
    mutual = 2 * entropy - joint_entropy
    mutual[mutual < _ROUNDING] = 0
    greatest = np.zeros(matrices)
    np.maximum.at(greatest, matrix, cell)
    return over_directions(
        [
            covariance + sum_average**2 / 4,
            (third * centred).sum(axis=1),
            third.sum(axis=1),
            tendency,
            contrast,
            ratio(covariance, variance, 1),
            gap_average,
            information(of_gap).sum(axis=1),
            np.maximum(contrast - gap_average**2, 0),
            of_gap @ (1 / (1 + gap)),
            of_gap @ (1 / (1 + gap**2)),
            (of_gap / (1 + np.square(gap / top_level[:, None]))).sum(axis=1),
            (of_gap / (1 + gap / top_level[:, None])).sum(axis=1),
            ratio(-mutual, entropy),
            np.sqrt(-np.expm1(-2 * mutual)),
            of_gap[:, 1:] @ gap[1:] ** -2,
            sum_average / 2,
            np.bincount(matrix, share * cell, matrices),
            joint_entropy,
            np.where(top_level == 1, 1, _maximal_correlation(matrix, low, high, cell, marginal)),
            greatest,
            sum_average,
            information(of_sum).sum(axis=1),
            variance,
        ],
        pairs.reshape(-1, batch.count) > 0,
    )


def _maximal_correlation(
    matrix: IntArray, low: IntArray, high: IntArray, cell: FloatArray, marginal: FloatArray
) -> FloatArray:
    """The second largest magnitude among the eigenvalues of P / sqrt(px py).

    Its square is the eigenvalue of Haralick's Q, but this matrix is symmetric, and so much cheaper.
    """
    rank = (marginal > 0).cumsum(axis=1) - 1
    levels = rank[:, -1] + 1
    scaled = cell / np.sqrt(marginal[matrix, low] * marginal[matrix, high])
    row, column = rank[matrix, high], rank[matrix, low]
    result = np.zeros(len(marginal))
    for size in np.unique(levels[levels > 1]):
        alike = np.flatnonzero(levels == size)
        for some in np.array_split(alike, min(len(alike), len(alike) * size**2 // _DENSE_CELLS + 1)):
            slot = np.full(len(marginal), -1)
            slot[some] = np.arange(len(some))
            cells = np.flatnonzero(slot[matrix] >= 0)
            dense = np.zeros((len(some), size, size))
            dense[slot[matrix[cells]], row[cells], column[cells]] = scaled[cells]
            eigenvalues = np.linalg.eigvalsh(dense)
            result[some] = np.maximum(eigenvalues[:, -2], -eigenvalues[:, 0])
    return result
