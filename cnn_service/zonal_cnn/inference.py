"""Scoring lesions with the networks of one fold."""

import math
from collections.abc import Sequence

import torch
from torch import nn

from cnn_service.contract import Lesion, Recipe, Weights
from cnn_service.device import best_device
from cnn_service.zonal_cnn.batches import central, stacked
from cnn_service.zonal_cnn.network import ZonalNetwork, members
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import FloatArray

# Batches this small keep a layer's output in the processor's cache.
_VOXELS_A_BATCH = 400_000


def score(recipe: Recipe, routed: bool, weights: Weights, lesions: Sequence[Lesion]) -> FloatArray:
    return score_with(loaded(recipe, routed, weights), recipe, lesions)


def loaded(recipe: Recipe, routed: bool, weights: Weights) -> list[ZonalNetwork]:
    try:
        networks = members(recipe, routed)
        nn.ModuleList(networks).load_state_dict({name: torch.tensor(one) for name, one in weights.items()})
    except (RuntimeError, ValueError) as error:
        raise InputError(
            "The bundle's weights are not those of the network that its manifest describes. Copy it again."
        ) from error
    return [network.to(best_device()).eval() for network in networks]


@torch.inference_mode()
def score_with(networks: Sequence[ZonalNetwork], recipe: Recipe, lesions: Sequence[Lesion]) -> FloatArray:
    size = math.ceil(_VOXELS_A_BATCH / max(map(math.prod, recipe.preprocessing.shapes.values())))
    logits = []
    for start in range(0, len(lesions), size):
        batch = central(stacked(recipe, lesions[start : start + size]))
        logits.append(torch.stack([network.logits(batch) for network in networks]).mean(0))
    # In single precision, confident scores would tie at 1.
    return torch.cat(logits).cpu().double().sigmoid().numpy()
