"""How far each grey level lies from the mean of its neighbours (Amadasun and King 1989)."""

import numpy as np

from readerstudy.imaging.geometry import FloatArray
from readerstudy.radiomics.features.batch import Batch, ratio

NAMES = ("Busyness", "Coarseness", "Complexity", "Contrast", "Strength")
_FLAT_COARSENESS = 1e6


def features(batch: Batch) -> list[FloatArray]:
    neighbours = ((batch.ahead > 0).view(np.int8) + (batch.behind > 0)).sum(axis=0, dtype=np.int8)
    around = (batch.ahead + batch.behind).sum(axis=0, dtype=np.int32)
    # A voxel without neighbours counts, with no difference.
    differences = batch.by_level(np.abs(ratio(around - batch.level * neighbours, neighbours)))
    counts = batch.by_level()
    shares, weighted = counts / batch.sizes[:, None], counts * differences / batch.sizes[:, None]
    levels = np.count_nonzero(counts, axis=1)

    # Over the pairs of levels that occur, a step apart at a time, so that no square of levels is held.
    region, level = np.nonzero(counts)
    share, term, moment = shares[region, level], weighted[region, level], level * counts[region, level]
    sums = np.zeros((4, len(level)))
    for step in range(1, levels.max()):
        one, other = np.s_[:-step], np.s_[step:]
        together = region[one] == region[other]
        gap, both = (level[other] - level[one]) * together, share[one] + share[other]
        sums[0, one] += np.abs(moment[one] - moment[other]) * together
        sums[1, one] += gap * (term[one] + term[other]) / both
        sums[2, one] += gap**2 * share[one] * share[other]
        sums[3, one] += gap**2 * both
    unevenness, complexity, contrast, strength = 2 * np.add.reduceat(sums, levels.cumsum() - levels, axis=1)

    coarse, total = weighted.sum(axis=1), differences.sum(axis=1)
    return [
        ratio(coarse * batch.sizes, unevenness),
        ratio(np.ones(batch.count), coarse, _FLAT_COARSENESS),
        complexity / batch.sizes,
        ratio(contrast * total / batch.sizes, levels * (levels - 1.0)),
        ratio(strength, total),
    ]
