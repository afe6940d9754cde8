"""Statistics of a region's intensities."""

import numpy as np

from readerstudy.imaging.geometry import FloatArray
from readerstudy.radiomics.features.batch import Batch, information, ratio

NAMES = (
    *("10Percentile", "90Percentile", "Energy", "Entropy", "InterquartileRange", "Kurtosis", "Maximum"),
    *("MeanAbsoluteDeviation", "Mean", "Median", "Minimum", "Range", "RobustMeanAbsoluteDeviation"),
    *("RootMeanSquared", "Skewness", "TotalEnergy", "Uniformity", "Variance"),
)


def features(batch: Batch) -> list[FloatArray]:
    values = np.concatenate([np.sort(one) for one in np.split(batch.values, batch.starts[1:])])
    rank = np.array([[0], [0.1], [0.25], [0.5], [0.75], [0.9], [1]]) * (batch.sizes - 1)
    below, above = (values[batch.starts + whole(rank).astype(int)] for whole in (np.floor, np.ceil))
    least, p10, p25, median, p75, p90, most = below + (above - below) * (rank % 1)

    # From the minimum, so that rounding gives a flat region no variance.
    raised = values - batch.spread(least)
    mean = batch.means(raised)
    deviation = raised - batch.spread(mean)
    square = deviation**2
    variance = batch.means(square)

    central = ((values >= batch.spread(p10)) & (values <= batch.spread(p90))).astype(float)
    central_count = batch.sums(central)
    central_mean = ratio(batch.sums(raised * central), central_count)
    robust = ratio(batch.sums(np.abs(raised - batch.spread(central_mean)) * central), central_count)

    energy = batch.sums(values**2)
    shares = batch.by_level() / batch.sizes[:, None]
    return [
        p10,
        p90,
        energy,
        information(shares).sum(axis=1),
        p75 - p25,
        ratio(batch.means(square**2), variance**2),
        most,
        batch.means(np.abs(deviation)),
        least + mean,
        median,
        least,
        most - least,
        robust,
        np.sqrt(energy / batch.sizes),
        ratio(batch.means(square * deviation), variance**1.5),
        energy * batch.spacing_mm.prod(),
        np.square(shares).sum(axis=1),
        variance,
    ]
