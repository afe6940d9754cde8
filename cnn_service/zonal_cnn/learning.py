"""Fitting the network to one training split, and scoring with the weights that result."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from cnn_service.contract import ZONES, Fit, Lesion, Progress, Recipe, Weights
from cnn_service.zonal_cnn.augmentation import augmented_cubes, central_cubes
from cnn_service.zonal_cnn.network import ZonalNetwork, compound_loss
from cnn_service.zonal_cnn.presets import Settings
from readerstudy.imaging.geometry import FloatArray
from readerstudy.imaging.roles import Role

_MOMENTUM = 0.9
_MAX_GRADIENT_NORM = 2.0


def fit(
    recipe: Recipe, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, progress: Progress
) -> Fit:
    """The weights after the last step: the rate falls to zero, so no checkpoint has to be chosen."""
    settings = Settings(**recipe.settings)
    truth = torch.tensor(np.array(labels, np.float32))
    losses = []
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = ZonalNetwork(recipe.preprocessing.shapes, settings)
        optimiser = torch.optim.SGD(
            network.parameters(),
            settings.learning_rate,
            _MOMENTUM,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, settings.steps)
        for step, chosen in enumerate(_batches(len(lesions), settings), start=1):
            patches, zones = _stacked(recipe, [lesions[index] for index in chosen])
            loss = compound_loss(network(augmented_cubes(patches), zones), truth[chosen])
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM, error_if_nonfinite=True)
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
            progress(step / settings.steps)
    return Fit({name: value.contiguous().numpy() for name, value in network.state_dict().items()}, losses)


@torch.inference_mode()
def score(recipe: Recipe, weights: Weights, lesions: Sequence[Lesion]) -> FloatArray:
    settings = Settings(**recipe.settings)
    network = ZonalNetwork(recipe.preprocessing.shapes, settings).eval()
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    logits = []
    for start in range(0, len(lesions), settings.batch):
        patches, zones = _stacked(recipe, lesions[start : start + settings.batch])
        logits.append(network(central_cubes(patches), zones).routed)
    # In single precision, confident scores would tie at 1.
    return torch.cat(logits).double().sigmoid().numpy()


def _batches(count: int, settings: Settings) -> Iterator[list[int]]:
    """Shuffled passes over the lesions, joined end to end so that every batch is full."""
    waiting: list[int] = []
    size = min(settings.batch, count)
    for _ in range(settings.steps):
        if len(waiting) < size:
            waiting += torch.randperm(count).tolist()
        yield waiting[:size]
        del waiting[:size]


def _stacked(recipe: Recipe, lesions: Sequence[Lesion]) -> tuple[dict[Role, Tensor], Tensor]:
    patches = {
        role: torch.from_numpy(np.stack([lesion.patches[role] for lesion in lesions], dtype=np.float32))
        for role in recipe.preprocessing.shapes
    }
    return patches, torch.tensor([ZONES.index(lesion.zone) for lesion in lesions])
