import json
from dataclasses import replace

import numpy as np
import pytest

from readerstudy.errors import InputError
from readerstudy.simulation.roe_metz import RoeMetz
from readerstudy.stats import PowerPlan, Settings, plan_power
from readerstudy.stats.analysis import infer_auc
from readerstudy.stats.metrics import Auc
from readerstudy.stats.panels import find_panels


def study(random, readers, cases, separations=(1.5, 1.1)):
    by_modality = {name: [value] * readers for name, value in zip("AB", separations, strict=False)}
    return RoeMetz(cases, 0.0055, clustered=True).study(random, by_modality, {})


def test_planned_power_is_the_share_of_simulated_studies_that_succeed():
    random, model = np.random.default_rng(0), RoeMetz(0, 0.0055)
    plan = plan_power(
        study(random, 60, 3000), model.true_auc(1.5) - model.true_auc(1.1), readers=8, patients=75
    )
    successes = []
    for _ in range(400):
        ratings = study(random, 8, 150)
        auc = Auc(ratings.scores, ratings.truth, ratings.patient)
        found = infer_auc(ratings, auc, find_panels(ratings.columns), [("A", "B")], Settings("or"))
        successes.append(found.comparisons[0].significant)
    assert 0.3 < plan.power < 0.8
    assert plan.power == pytest.approx(np.mean(successes), abs=0.07)
    assert PowerPlan.from_json(json.loads(json.dumps(plan.to_json(), allow_nan=False))) == plan


def test_planned_power_holds_for_a_split_plot_too():
    random, model = np.random.default_rng(0), RoeMetz(0, 0.0055)
    pilot, effect = study(random, 60, 3000), model.true_auc(1.5) - model.true_auc(1.1)
    plan = plan_power(pilot, effect, readers=9, patients=90, blocks=3)
    successes = []
    for _ in range(300):
        crossed = study(random, 9, 180)
        block = crossed.patient // 3 % 3
        ratings = replace(
            crossed, scores=np.where(np.arange(18)[:, None] % 3 == block, crossed.scores, np.nan)
        )
        auc = Auc(ratings.scores, ratings.truth, ratings.patient)
        found = infer_auc(ratings, auc, find_panels(ratings.columns), [("A", "B")], Settings("or"))
        successes.append(found.comparisons[0].significant)
    assert plan.power == pytest.approx(np.mean(successes), abs=0.07)
    assert plan_power(pilot, effect, readers=9, patients=90).power > np.mean(successes) + 0.07


def test_a_margin_adds_to_the_effect_and_a_hopeless_size_says_so():
    pilot = study(np.random.default_rng(0), 20, 400)
    non_inferior = plan_power(pilot, 0, settings=Settings(alternative="greater", margin=0.05))
    assert non_inferior.power == plan_power(pilot, 0.05).power
    hopeless = plan_power(pilot, 0.001, readers=3)
    assert hopeless.sizes[0].patients is None
    assert "out of reach" in hopeless.sentence


@pytest.mark.parametrize(
    ("readers", "separations", "choices", "cause"),
    [
        (4, [1.5], {}, "something to compare"),
        (1, [1.5, 1], {}, "two or more readers"),
        (4, [99, 99], {}, "does not vary"),
        (4, [1.5, 1], {"effect": 5}, "AUC difference above 0 and below 1"),
        (4, [1.5, 1], {"target": 80}, "target power"),
    ],
)
def test_a_plan_that_cannot_be_made_is_refused(readers, separations, choices, cause):
    pilot = study(np.random.default_rng(1), readers, 20, separations)
    with pytest.raises(InputError, match=cause):
        plan_power(pilot, **choices)
