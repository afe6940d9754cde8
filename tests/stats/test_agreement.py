import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from readerstudy.stats import Rating, Ratings, Settings, analyze


def agreement(scores):
    rows = [Rating(f"R{r}", "mri", str(c), c % 2 == 1, score) for (r, c), score in np.ndenumerate(scores)]
    (found,) = analyze(Ratings.from_rows(rows), Settings(resamples=100)).agreement
    return found


def test_kappas_count_a_category_that_nobody_used_and_span_the_blocks_of_a_split_plot():
    scores = np.random.default_rng(0).choice([1.0, 2, 4, 5], (2, 60))
    blocks = np.full((4, 60), np.nan)
    blocks[:2, :30], blocks[2:, 30:] = scores[:, :30], scores[:, 30:]
    found = agreement(blocks)
    assert [(kappa.a, kappa.b, kappa.cases) for kappa in found.cohen] == [("R0", "R1", 30), ("R2", "R3", 30)]
    expected = cohen_kappa_score(*scores[:, :30], labels=[1, 2, 3, 4, 5], weights="quadratic")
    assert found.cohen[0].quadratic == pytest.approx(expected)
    assert found.fleiss == pytest.approx(fleiss_kappa(aggregate_raters(scores.T)[0]))
    assert found.icc == ()
    assert "there are none" in found.note


@pytest.mark.filterwarnings("error")
def test_identical_readers_agree_perfectly_unless_every_score_is_the_same():
    perfect = agreement(np.tile([1.0, 5, 2, 4], (3, 1)))
    assert [perfect.fleiss, *(icc.estimate for icc in perfect.icc)] == pytest.approx([1] * 7)
    constant = agreement(np.full((3, 4), 3.0))
    assert (constant.fleiss, constant.cohen[0].linear, constant.icc) == (None, None, ())
    assert "undefined" in constant.note
