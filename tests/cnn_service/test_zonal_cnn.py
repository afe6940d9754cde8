import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from cnn_service import recipe_for
from cnn_service.contract import ZONES
from cnn_service.zonal_cnn import ZonalCnn
from cnn_service.zonal_cnn.augmentation import augmented_cubes, central_cubes
from cnn_service.zonal_cnn.network import Logits, ZonalNetwork, compound_loss
from cnn_service.zonal_cnn.presets import T2_PLANES, Settings
from readerstudy.imaging.roles import Role


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def network_and_cubes(recipe):
    shapes = recipe.preprocessing.shapes
    cubes = central_cubes({role: torch.rand(1, *shape) for role, shape in shapes.items()})
    return ZonalNetwork(shapes, Settings(**recipe.settings)).eval(), cubes


def test_the_full_preset_has_the_published_size():
    network, cubes = network_and_cubes(recipe_for(preset="full"))
    assert round(sum(parameter.numel() for parameter in network.parameters()) / 1e6, 1) == 1.1
    assert [cubes[role].shape[1:] for role in (Role.T2_AXIAL, Role.ADC, Role.KTRANS)] == [
        (11, 60, 60),
        (11, 16, 16),
        (11, 20, 20),
    ]
    assert network(cubes, torch.tensor([0])).routed.isfinite().all()


@pytest.mark.parametrize("zone", ZONES)
def test_each_zone_is_scored_from_its_own_sequences(zone):
    network, cubes = network_and_cubes(recipe_for())
    for parameter in network.heads.parameters():
        torch.nn.init.normal_(parameter)
    for cube in cubes.values():
        cube.requires_grad_()
    network(cubes, torch.tensor([ZONES.index(zone)])).routed.backward()
    used = {role for role, cube in cubes.items() if cube.grad.any()}
    assert used == {Role.ADC, Role.DWI, *([Role.KTRANS] if zone == "PZ" else T2_PLANES)}


@pytest.mark.parametrize(("in_pz", "weights"), [(True, [50, 5, 25, 20]), (False, [50, 20, 25, 5])])
@pytest.mark.parametrize(("label", "factor"), [(0.0, 1), (1.0, 3)])
def test_the_loss_has_the_published_weights(in_pz, weights, label, factor):
    outputs = torch.tensor([[0.5], [-1.0], [2.0], [-3.0]])
    experts = dict(zip(["t2", "diffusion", "dce"], outputs[1:], strict=True))
    loss = compound_loss(Logits(outputs[0], experts, torch.tensor([in_pz])), torch.tensor([label]))
    cross_entropies = [math.log1p(math.exp(-z if label else z)) for z in outputs[:, 0].tolist()]
    assert loss.item() == pytest.approx(factor * np.dot(weights, cross_entropies) / 100)


def test_weight_decay_is_applied_and_scores_can_reach_both_ends(quick, make_lesion):
    lesions, family = [make_lesion(n) for n in range(4)], ZonalCnn()
    plain, decayed = (
        family.fit(
            replace(quick, settings={**quick.settings, "weight_decay": decay}), lesions, [0, 1] * 2, 0, float
        ).weights
        for decay in (0, 1)
    )
    name = "branches.adc.0.weight"
    assert np.linalg.norm(decayed[name]) < 0.95 * np.linalg.norm(plain[name])
    low, high = (
        family.score(quick, plain | {"heads.peripheral.bias": np.float32([bias])}, lesions)
        for bias in (-9, 9)
    )
    assert low.max() < 0.01 < 0.99 < high.min()


def test_augmentation_moves_a_lesions_sequences_together_and_keeps_their_scale():
    spot = torch.zeros(400, 3, 24, 24)
    spot[:, :, 7:9, 11:13] = 1
    cubes = augmented_cubes({Role.T2_AXIAL: spot, Role.ADC: spot})
    t2, adc = (cube[:, 1].flatten(1).argmax(1) for cube in cubes.values())
    assert (t2 == adc).float().mean() > 0.95
    assert len(t2.unique()) > 10
    assert torch.hypot(t2 // 16 - 7.5, t2 % 16 - 7.5).mean() == pytest.approx(4, abs=0.4)


def test_one_of_several_t2_planes_is_blanked_one_time_in_eight():
    patch = torch.rand(2000, 1, 6, 6)
    blanked = sum(
        ~cube.flatten(1).any(1) for cube in augmented_cubes(dict.fromkeys(T2_PLANES, patch)).values()
    )
    assert blanked.max() == 1
    assert blanked.float().mean() == pytest.approx(1 / 8, abs=0.025)
    assert augmented_cubes({Role.T2_AXIAL: patch})[Role.T2_AXIAL].flatten(1).any(1).all()
