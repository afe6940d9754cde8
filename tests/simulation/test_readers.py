import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from readerstudy.pirads import category
from readerstudy.simulation.cohort import draw_conspicuity
from readerstudy.simulation.readers import EXPERIENCED, INEXPERIENCED, read_lesion


@pytest.mark.parametrize(("skill", "auc"), [(EXPERIENCED, 0.80), (INEXPERIENCED, 0.71)])
def test_readers_reach_their_stated_accuracy_and_use_the_whole_scale(skill, auc):
    rng = np.random.default_rng(0)
    truth = rng.random(8000) < 0.5
    categories = []
    for significant, zone in zip(truth, rng.choice(["PZ", "TZ"], len(truth)), strict=True):
        scores = read_lesion(draw_conspicuity(significant, rng), skill.varied(rng), rng)
        categories.append(category(zone, scores.t2, scores.dwi, scores.dce))
    assert roc_auc_score(truth, categories) == pytest.approx(auc, abs=0.015)
    assert set(categories) == {1, 2, 3, 4, 5}
