"""A small sample of `python -m benchmarks coverage`, enough to catch a loss of calibration."""

import numpy as np
import pytest

from benchmarks import coverage
from readerstudy.simulation.roe_metz import RoeMetz
from readerstudy.stats.metrics import Auc


def test_the_simulations_true_aucs_are_what_a_huge_study_shows():
    model = RoeMetz(20_000, 0.056, clustered=True)
    ratings = model.study(np.random.default_rng(0), {"A": [1.5] * 150}, {"output": 0.8})
    *readers, algorithm = Auc(ratings.scores, ratings.truth, ratings.patient).values
    assert np.mean(readers) == pytest.approx(model.true_auc(1.5), abs=0.015)
    assert algorithm == pytest.approx(0.8, abs=0.01)
    counts = ratings.counts()
    assert counts.patients == pytest.approx(10_000, abs=1)
    assert counts.diseased_patients + counts.healthy_patients > counts.patients


def test_the_default_intervals_cover_in_a_small_study_with_several_lesions_a_patient():
    cell = next(cell for cell in coverage.CELLS if cell.cases == 32 and cell.clustered)
    default, _ = coverage.simulate(cell, studies=300, seed=0)
    assert 0.93 < default[:, coverage.COVERAGE].mean() < 0.98
    assert default[:, coverage.FALSE_POSITIVES].max() < 0.09
