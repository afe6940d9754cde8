"""Each method that a user can name, as a choice of covariance and reference distribution."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from readerstudy.stats.arrays import BoolArray, FloatArray, IntArray
from readerstudy.stats.bootstrap import Progress, bootstrap_covariances
from readerstudy.stats.contrasts import is_factorial
from readerstudy.stats.covariance import delong, jackknife, unbiased
from readerstudy.stats.inference import Judge
from readerstudy.stats.intervals import Estimation
from readerstudy.stats.metrics import Auc, Metric
from readerstudy.stats.obuchowski_rockette import ObuchowskiRockette
from readerstudy.stats.panels import Panel
from readerstudy.stats.settings import Settings
from readerstudy.stats.ustat import UStatistic

CROSS_CHECK_RESAMPLES = 1_000

_RANDOM = {
    "none": "random readers and patients",
    "readers": "fixed readers and random patients",
    "cases": "random readers and fixed patients",
}


def judges(
    metrics: Sequence[Metric],
    truth: BoolArray,
    patient: IntArray,
    panels: Sequence[Panel],
    settings: Settings,
    progress: Progress | None = None,
) -> list[Judge]:
    """One for each metric, all on the same resamples. What exists only for the AUC falls to the jackknife."""
    if settings.method == "bootstrap" and settings.fixed != "cases":  # Fixed patients cannot be resampled.
        covariances = bootstrap_covariances(
            metrics, truth, patient, settings.resamples, settings.seed, progress
        )
        return [_bootstrap(*pair, settings) for pair in zip(metrics, covariances, strict=True)]
    return [
        _ustat(metric, settings)
        if settings.method.startswith("ustat") and isinstance(metric, Auc)
        else _obuchowski_rockette(metric, panels, settings)
        for metric in metrics
    ]


def cross_check_settings(settings: Settings) -> Settings:
    if settings.method != "or" and settings.fixed != "cases":
        return replace(settings, method="or")
    return replace(
        settings,
        method="bootstrap",
        covariance="jackknife",
        fixed="none" if settings.fixed == "cases" else settings.fixed,
        resamples=min(settings.resamples, CROSS_CHECK_RESAMPLES),
    )


def delong_judge(auc: Auc, alpha: float) -> Judge:
    """For single readers."""
    return Judge("DeLong", auc, ObuchowskiRockette(auc.values, delong(auc)).estimate, Settings(alpha=alpha))


def _bootstrap(metric: Metric, covariance: FloatArray, settings: Settings) -> Judge:
    model = ObuchowskiRockette(metric.values, covariance, settings.fixed)

    def estimation(a: Panel, b: Panel | None) -> Estimation:
        patients = metric.effective_patients(a.columns + (b.columns if b else ()))
        return model.estimate(a, b, patients)

    name = (
        f"Bootstrap with {_RANDOM[settings.fixed]} ({settings.resamples:,} resamples, seed {settings.seed})"
    )
    return Judge(
        name, metric, estimation, settings, score_intervals=True, smallest_p=1 / (settings.resamples + 1)
    )


def _obuchowski_rockette(metric: Metric, panels: Sequence[Panel], settings: Settings) -> Judge:
    if settings.covariance == "jackknife" or not isinstance(metric, Auc):
        covariance, kind = jackknife(metric), "jackknife"
    elif settings.covariance == "delong":
        covariance, kind = delong(metric), "DeLong"
    else:
        covariance, kind = unbiased(metric), "unbiased"
    pooled = panels if is_factorial(panels) and not np.isnan(metric.values).any() else ()
    model = ObuchowskiRockette(metric.values, covariance, settings.fixed, pooled)
    name = f"Obuchowski-Rockette with {_RANDOM[settings.fixed]} ({kind} covariances)"
    return Judge(name, metric, model.estimate, settings, overall_test=model.overall_test())


def _ustat(auc: Auc, settings: Settings) -> Judge:
    biased = settings.method == "ustat-mle"
    name = f"U-statistic with {_RANDOM['none']} ({'maximum-likelihood' if biased else 'unbiased'} variance)"
    return Judge(name, auc, UStatistic(auc, biased).estimate, settings)
