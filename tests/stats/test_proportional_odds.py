import csv
import json

import numpy as np
import pytest
from statsmodels.miscmodels.ordinal_model import OrderedModel

from readerstudy.stats.binning import Outcome, bin_scores
from readerstudy.stats.proportional_odds import fit_proportional_odds


def reference(real_data, name):
    rows = list(csv.DictReader((real_data / "mrmc" / f"{name}.csv").read_text().splitlines()))
    return rows, json.loads((real_data / "mrmc" / f"{name}.golden.json").read_text())["proportional_odds"]


def assert_equals_r(x, y, golden):
    fit = fit_proportional_odds(x, y)
    for peer in (golden["clm"], golden["polr"]):
        assert fit.slopes == pytest.approx(list(peer["coef"].values()), abs=1e-5)
        assert fit.thresholds == pytest.approx(list(peer["thresholds"].values()), abs=1e-5)
        assert fit.log_likelihood == pytest.approx(peer["loglik"], abs=1e-5)
        assert fit.most_probable(x).tolist() == peer["predicted_class"]


def test_two_predictors_equal_r(real_data):
    rows, golden = reference(real_data, "wine")
    x = np.array([[row["temp"] == "warm", row["contact"] == "yes"] for row in rows], float)
    assert_equals_r(x, np.array([int(row["rating"]) for row in rows]), golden)


def test_a_cad_score_and_its_left_out_bins_equal_r(real_data):
    rows, golden = reference(real_data, "hupse_cad")
    by_reader = {}
    for row in sorted(rows, key=lambda row: int(row["case"])):
        by_reader.setdefault(row["reader"], []).append(float(row["score"]))
    x = np.array(by_reader.pop("CAD")) / 100
    y = 1 + np.searchsorted([0, 20, 40, 60], np.median(list(by_reader.values()), axis=0))
    assert_equals_r(x[:, None], y, golden)

    binning = bin_scores(x, ["CAD"] * len(x), range(len(x)), [y])
    assert binning.heads[0].outcome is Outcome.REGRESSION
    assert binning.bins.tolist() == golden["loo_predicted_class"]


@pytest.mark.parametrize("categories", [(2, 5), (1, 3, 4), (1, 2, 3, 4, 5)])
def test_the_fit_equals_statsmodels_whichever_categories_occur(categories):
    rng = np.random.default_rng(0)
    x = rng.random((60, 1))
    rank = np.digitize(4 * x[:, 0] + rng.logistic(size=60), np.linspace(0, 4, len(categories) + 1)[1:-1])
    y = np.array(categories)[rank]
    peer = OrderedModel(y, x, distr="logit").fit(method="newton", disp=False)
    fit = fit_proportional_odds(x, y)
    assert fit.slopes[0] == pytest.approx(peer.params[0], abs=1e-5)
    assert fit.log_likelihood == pytest.approx(peer.llf, abs=1e-8)
    assert fit.most_probable(x).tolist() == [categories[k] for k in peer.predict(x).argmax(axis=1)]
