"""How the columns' values vary together from one sample of patients to another: (columns, columns)."""

import numpy as np

from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.metrics import Auc, Metric
from readerstudy.stats.pair_sums import pair_sums


def jackknife(metric: Metric) -> FloatArray:
    """Leaves out one patient at a time. A column that then has no value is taken as unchanged."""
    deviations = metric.left_out() - metric.values[:, None]
    deviations[np.isnan(deviations)] = 0
    patients = max(deviations.shape[1], 1)
    deviations -= deviations.sum(axis=1, keepdims=True) / patients
    return deviations @ deviations.T * (patients - 1) / patients


def delong(auc: Auc) -> FloatArray:
    """Obuchowski's (1997) covariance for cases clustered in patients. With one case each it is DeLong's."""
    pairs = (auc.diseased * auc.healthy)[:, None]
    diseased, healthy = auc.patient_weights
    diseased_wins, healthy_wins = auc.by_patient(auc.diseased_wins, auc.healthy_wins)
    of_diseased = diseased_wins / pairs - diseased * (auc.values / auc.diseased)[:, None]
    of_healthy = healthy_wins / pairs - healthy * (auc.values / auc.healthy)[:, None]

    def covariance(first: FloatArray, second: FloatArray, present: FloatArray) -> FloatArray:
        patients = (present > 0).sum(axis=1)
        correction = np.sqrt(patients / np.maximum(patients - 1, 1))
        return first @ second.T * np.outer(correction, correction)

    crossed = covariance(of_diseased, of_healthy, diseased + healthy)
    within = covariance(of_diseased, of_diseased, diseased) + covariance(of_healthy, of_healthy, healthy)
    return within + crossed + crossed.T


def unbiased(auc: Auc) -> FloatArray:
    """The product of two AUCs, less its part from pairs that share no case, which has no covariance in it."""
    sums = pair_sums(auc)
    apart = np.array([1, -1, -1, 1])
    counts = np.tensordot(apart, sums.counts, 1)
    product = np.outer(auc.values, auc.values)
    return product - np.divide(
        np.tensordot(apart, sums.products, 1), counts, out=product.copy(), where=counts > 0
    )
