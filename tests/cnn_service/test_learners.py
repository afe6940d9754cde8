import numpy as np
import pytest
import safetensors.numpy
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from cnn_service import learners
from cnn_service.learners.fitting import fitted
from cnn_service.learners.freezing import freeze
from cnn_service.learners.frozen import nested, part, probability


def rows(count, seed):
    """Cancer lies outside a circle, on features of very different scales. Rounding makes ties."""
    rng = np.random.default_rng(seed)
    plain = rng.normal(size=(count, 6)).round(1)
    labels = np.hypot(plain[:, 0], plain[:, 1]) + rng.normal(0, 0.3, count) > 1.2
    return plain * [1, 1000, 0.01, 1, 1, 1] + 5, labels


@pytest.mark.parametrize("name", learners.TITLES)
def test_the_saved_arrays_give_the_librarys_own_scores(name):
    model, (unseen, _) = fitted(name, *rows(300, 0), seed=0, trees=20), rows(200, 1)
    weights = part(safetensors.numpy.load(safetensors.numpy.save(nested("one", freeze(model)))), "one")
    if name == learners.BPRF:
        stages = [bag.predict_proba(unseen)[:, 1] for bag in model.estimators_]
        expected = np.average(stages, axis=0, weights=model.estimator_weights_[: len(stages)])
    elif name in (learners.SVM, learners.KERNEL_SVM):
        expected = expit(model.decision_function(unseen))
    else:
        expected = model.predict_proba(unseen)[:, 1]
    np.testing.assert_allclose(probability(weights, unseen), expected, atol=1e-6)


def test_each_boosted_bag_has_five_forests_on_half_the_rows_and_half_the_features():
    model = fitted(learners.BPRF, *rows(300, 0), seed=0, trees=20)
    assert len(model.estimators_) > 1
    for bag in model.estimators_:
        assert [len(set(features)) for features in bag.estimators_features_] == [3] * 5
        assert [forest.estimators_[0].tree_.weighted_n_node_samples[0] for forest in bag.estimators_] == [
            150
        ] * 5


def test_the_kernel_svm_is_as_good_as_an_exact_one_and_keeps_no_support_vector():
    (unseen, truth), training = rows(1000, 1), rows(300, 0)
    weights = freeze(fitted(learners.KERNEL_SVM, *training, seed=0, trees=0))
    exact = make_pipeline(StandardScaler(), SVC()).fit(*training).decision_function(unseen)
    assert roc_auc_score(truth, probability(weights, unseen)) > roc_auc_score(truth, exact) - 0.02
    other = freeze(fitted(learners.KERNEL_SVM, *rows(100, 2), seed=0, trees=0))
    from_data = [name for name in weights if not np.array_equal(weights[name], other[name])]
    assert {name: weights[name].shape for name in from_data} == {
        "mean": (6,),
        "scale": (6,),
        "slopes": (500,),
        "bias": (1,),
    }
