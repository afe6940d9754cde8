import json
from dataclasses import replace

import numpy as np
import pytest

from cnn_service import predict, recipe_for, train
from cnn_service.resnet import WEIGHTS_VARIABLE
from cnn_service.resnet.backbone import backbone
from cnn_service.transfer import Site, compare_sites
from readerstudy.errors import InputError
from readerstudy.imaging.roles import Role
from tests.support.models import tiny_resnet

RECIPE = recipe_for("resnet-50")
LABELS = [n % 2 == 0 for n in range(20)]


@pytest.fixture(autouse=True)
def weights(tmp_path, monkeypatch):
    monkeypatch.setenv(WEIGHTS_VARIABLE, tiny_resnet(tmp_path / "weights"))
    return tmp_path / "weights"


@pytest.fixture
def lesions(make_lesion):
    """The significant ones are darker in ADC."""
    made = [make_lesion(n, recipe=RECIPE) for n in range(20)]
    for lesion in made[::2]:
        lesion.patches[Role.ADC] *= 0.5
    return made


def test_its_head_learns_from_the_sequence_that_holds_the_signal(lesions, tmp_path):
    t2, adc, both = (
        train(lesions, LABELS, tmp_path / name, recipe_for("resnet-50", sequences=name))
        .manifest.card.out_of_fold[0]
        .auc
        for name in ("t2", "adc", "t2+adc")
    )
    assert t2.ci[0] < 0.5
    assert adc.value == both.value == 1
    without_t2 = replace(lesions[0], patches={Role.ADC: lesions[0].patches[Role.ADC]})
    assert predict(tmp_path / "t2+adc", [without_t2, lesions[1]])[0].value > 0.5


def test_a_hundred_shuffles_pass_each_patch_through_the_network_once(lesions):
    passed = []
    backbone()._network.register_forward_pre_hook(lambda _, inputs: passed.append(len(inputs[0])))
    (test,) = compare_sites([Site("A", lesions, LABELS)], [RECIPE], 0, 100)[0].shuffle_tests
    assert sum(passed) == 2 * len(lesions)
    assert test.auc.p == pytest.approx(1 / 101)
    assert test.auc.shuffled_mean == pytest.approx(0.5, abs=0.08)


def test_a_new_patch_never_gets_the_features_of_one_that_is_gone():
    features = [backbone().features([np.full((1, 32, 32), n / 20, np.float32)], float) for n in range(20)]
    assert len({one.tobytes() for one in features}) == 20


def test_a_head_is_not_put_on_other_weights(lesions, tmp_path, monkeypatch):
    train(lesions, LABELS, tmp_path / "bundle", RECIPE)
    monkeypatch.setenv(WEIGHTS_VARIABLE, tiny_resnet(tmp_path / "other", seed=1))
    with pytest.raises(InputError, match="other ResNet weights"):
        predict(tmp_path / "bundle", lesions)


def test_a_folder_without_all_of_the_weights_is_refused(weights):
    config = json.loads((weights / "config.json").read_text())
    (weights / "config.json").write_text(json.dumps(config | {"depths": [2, 1]}))
    with pytest.raises(InputError, match="holds no whole ResNet"):
        backbone()
    (weights / "model.safetensors").unlink()
    with pytest.raises(InputError, match="holds no whole ResNet"):
        backbone()
