import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests

from readerstudy.stats.rank_tests import rank_test, wilcoxon_p

FIGURES = np.random.default_rng(0).normal([0.8, 0.78, 0.7, 0.83], 0.05, (12, 4))


def test_friedmans_statistic_is_scipys():
    found, expected = rank_test(FIGURES), stats.friedmanchisquare(*FIGURES.T)
    assert (found.friedman, found.friedman_p) == pytest.approx((expected.statistic, expected.pvalue))


def test_iman_and_davenports_is_the_repeated_measures_anova_of_the_ranks():
    import pandas as pd

    run, classifier = np.indices(FIGURES.shape).reshape(2, -1)
    ranks = pd.DataFrame({"rank": stats.rankdata(FIGURES, axis=1).ravel(), "run": run, "of": classifier})
    expected = AnovaRM(ranks, "rank", "run", ["of"]).fit().anova_table.iloc[0]
    found = rank_test(FIGURES)
    assert (found.iman_davenport, found.iman_davenport_p) == pytest.approx(
        (expected["F Value"], expected["Pr > F"])
    )


def test_holm_compares_each_with_the_best():
    found = rank_test(FIGURES)
    z = (np.array(found.mean_ranks[:3]) - found.mean_ranks[3]) / np.sqrt(4 * 5 / (6 * 12))
    assert found.holm_p[3] is None
    assert found.holm_p[:3] == pytest.approx(multipletests(2 * stats.norm.sf(z), method="holm")[1])


def test_runs_that_all_tie_or_all_agree_have_defined_results():
    tied, agreed = rank_test(np.ones((5, 3))), rank_test(np.tile([3.0, 2, 1], (5, 1)))
    assert (tied.friedman_p, tied.iman_davenport_p, wilcoxon_p(np.ones(5), np.ones(5))) == (1, 1, 1)
    assert (agreed.iman_davenport, agreed.iman_davenport_p) == (np.inf, 0)
    assert wilcoxon_p(np.arange(1.0, 7), np.zeros(6)) == 2 / 2**6
