import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from benchmarks.cnn import TOLERANCES
from benchmarks.cnn.plain import Plain
from cnn_service import recipe_for
from cnn_service.contract import ZONES
from cnn_service.families import FAMILIES
from cnn_service.zonal_cnn import branch
from cnn_service.zonal_cnn.batches import augmented, central, stacked
from cnn_service.zonal_cnn.inference import loaded
from cnn_service.zonal_cnn.network import Batch, Logits, ZonalNetwork
from cnn_service.zonal_cnn.presets import T2_PLANES, Settings
from readerstudy.imaging.roles import Role
from tests.support.models import with_settings

ZONAL = FAMILIES["zonal-cnn"]
UNWATCHED = SimpleNamespace(saved=None, stepped=lambda *_: None)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def batch_of(patches):
    return Batch(patches, {}, torch.zeros(len(next(iter(patches.values()))), dtype=torch.long))


def test_the_full_preset_has_the_published_size(make_lesion):
    recipe = recipe_for(preset="full").only(set(Role) - {Role.DCE})
    network, batch = (
        ZonalNetwork(recipe, True).eval(),
        central(stacked(recipe, [make_lesion(0, recipe=recipe)])),
    )
    assert round(sum(parameter.numel() for parameter in network.parameters()) / 1e6, 1) == 1.1
    shapes = [batch.cubes[role].shape[1:] for role in (Role.T2_AXIAL, Role.ADC, Role.KTRANS)]
    assert shapes == [(11, 60, 60), (11, 16, 16), (11, 20, 20)]
    assert network(batch).own_head.isfinite().all()


@pytest.mark.parametrize("routed", [True, False])
@pytest.mark.parametrize("zone", ZONES)
def test_routed_each_zone_is_scored_from_its_own_sequences_and_unrouted_from_all(
    zone, routed, quick, make_lesion
):
    network, batch = ZonalNetwork(quick, routed).eval(), central(stacked(quick, [make_lesion(0, zone=zone)]))
    for parameter in network.heads.parameters():
        torch.nn.init.normal_(parameter)
    for cube in batch.cubes.values():
        cube.requires_grad_()
    network(batch).own_head.backward()
    own = {Role.ADC, Role.DWI, *([Role.KTRANS] if zone == "PZ" else T2_PLANES)}
    assert {role for role, cube in batch.cubes.items() if cube.grad.any()} == (
        own if routed else {*quick.sequences}
    )


@pytest.mark.parametrize(
    ("routed", "in_pz", "weights"),
    [(True, True, [50, 5, 25, 20]), (True, False, [50, 20, 25, 5]), (False, True, [50, 12.5, 25, 12.5])],
)
@pytest.mark.parametrize(("label", "factor"), [(0.0, 1), (1.0, 3)])
def test_the_loss_has_the_published_weights(routed, in_pz, weights, label, factor, quick):
    outputs = torch.tensor([[0.5], [-1.0], [2.0], [-3.0]])
    logits = Logits(outputs[0], dict(zip(["t2", "diffusion", "dce"], outputs[1:], strict=True)))
    loss = ZonalNetwork(quick, routed).loss(logits, torch.tensor([in_pz]), torch.tensor([label]))
    cross_entropies = [math.log1p(math.exp(-z if label else z)) for z in outputs[:, 0].tolist()]
    assert loss.item() == pytest.approx(factor * np.dot(weights, cross_entropies) / 100)


def test_weight_decay_is_applied_and_scores_can_reach_both_ends(quick, make_lesion):
    lesions = [make_lesion(n) for n in range(4)]
    plain, decayed = (
        ZONAL.fit(with_settings(quick, weight_decay=decay), lesions, [0, 1] * 2, 0, UNWATCHED).weights
        for decay in (0, 1)
    )
    name = "0.branches.adc.layers.0.weight"
    assert np.linalg.norm(decayed[name]) < 0.95 * np.linalg.norm(plain[name])
    low, high = (
        ZONAL.score(quick, plain | {"0.heads.peripheral.bias": np.float32([bias])}, lesions)
        for bias in (-9, 9)
    )
    assert low.max() < 0.01 < 0.99 < high.min()


@pytest.mark.parametrize("precision", TOLERANCES)
def test_scores_equal_those_of_plain_torch(precision, quick, make_lesion, monkeypatch):
    """Where the processor has no bfloat16, torch emulates it."""
    recipe = with_settings(quick, centred=False, steps=25)
    lesions = [make_lesion(n, zone=ZONES[n % 3], without=[Role.ADC] * (n == 5)) for n in range(6)]
    weights = ZONAL.fit(recipe, lesions[:4], [0, 1] * 2, 0, UNWATCHED).weights
    plain = Plain(loaded(recipe, True, weights)[0], Settings(**recipe.settings))
    expected = plain.scores(central(stacked(recipe, lesions)))
    monkeypatch.setattr(branch, "has_bfloat16", lambda: True)
    scores = ZONAL.score(with_settings(recipe, mixed_precision=precision == "bfloat16"), weights, lesions)
    assert scores == pytest.approx(expected, abs=TOLERANCES[precision])
    assert np.ptp(expected) > 3 * max(TOLERANCES.values())
    assert (scores != pytest.approx(expected, abs=1e-6)) == (precision == "bfloat16")


@pytest.mark.parametrize("sequences", ["t2", "adc", "biparametric"])
@pytest.mark.parametrize("preset", ["small", "single-slice"])
def test_it_learns_from_volumes_or_slices_of_any_sequences(preset, sequences, make_lesion):
    recipe = with_settings(recipe_for(preset=preset, sequences=sequences), steps=2, filters=2)
    lesions = [make_lesion(n, zone=ZONES[n // 2], recipe=recipe) for n in range(4)]
    weights = ZONAL.fit(recipe, lesions, [0, 1] * 2, 0, UNWATCHED).weights
    assert len(set(ZONAL.score(recipe, weights, lesions))) == 4


def test_a_small_preset_fits_its_steps_to_the_cohort():
    small, full = (Settings(**recipe_for(preset=preset).settings) for preset in ("small", "full"))
    assert [small.steps_for(lesions) for lesions in (4, 64, 128, 256)] == [40, 120, 120, 240]
    assert full.steps_for(10_000) == 10_200


def test_dropout_zeroes_one_value_in_eight_and_keeps_the_mean():
    maps = torch.ones(20, 8, 5, 9, 9).to(memory_format=torch.channels_last_3d)
    dropped = branch._ByteDropout()(maps)
    assert (dropped == 0).float().mean((0, 2, 3, 4)).tolist() == pytest.approx([1 / 8] * 8, abs=0.015)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)


def test_augmentation_moves_a_lesions_sequences_together_and_keeps_their_scale():
    spot = torch.zeros(400, 3, 24, 24)
    spot[:, :, 7:9, 11:13] = 1
    cubes = augmented(batch_of({Role.T2_AXIAL: spot, Role.ADC: spot})).cubes
    t2, adc = (cube[:, 1].flatten(1).argmax(1) for cube in cubes.values())
    assert (t2 == adc).float().mean() > 0.95
    assert len(t2.unique()) > 10
    assert torch.hypot(t2 // 16 - 7.5, t2 % 16 - 7.5).mean() == pytest.approx(4, abs=0.4)


def test_one_of_several_t2_planes_is_blanked_one_time_in_eight():
    present = augmented(batch_of(dict.fromkeys(T2_PLANES, torch.rand(2000, 1, 6, 6)))).present
    blanked = sum(~own for own in present.values())
    assert blanked.max() == 1
    assert blanked.float().mean() == pytest.approx(1 / 8, abs=0.025)
