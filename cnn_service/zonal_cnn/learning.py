"""Fitting the networks of one fold."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from cnn_service.contract import Fit, Lesion, Recipe, Watch, Weights
from cnn_service.device import best_device, generator
from cnn_service.zonal_cnn.batches import augmented, stacked
from cnn_service.zonal_cnn.network import Batch, members
from cnn_service.zonal_cnn.presets import Settings
from readerstudy.stats.arrays import IntArray

MOMENTUM = 0.9
MAX_GRADIENT_NORM = 2.0


class Learner:
    def __init__(self, recipe: Recipe, routed: bool) -> None:
        self._settings = Settings(**recipe.settings)
        self._members = members(recipe, routed)
        self.networks = nn.ModuleList(self._members).to(best_device())
        self._optimiser = torch.optim.SGD(
            self.networks.parameters(),
            momentum=MOMENTUM,
            weight_decay=self._settings.weight_decay,
            fused=True,
        )

    def step(self, batches: Sequence[tuple[Batch, Tensor]], done: float) -> float:
        """batches: one for each member, with its labels. done: the share of the steps that went before."""
        self._optimiser.param_groups[0]["lr"] = (
            self._settings.learning_rate * (1 + math.cos(math.pi * done)) / 2
        )
        self._optimiser.zero_grad()
        losses = []
        for network, (batch, labels) in zip(self._members, batches, strict=True):
            loss = network.loss(network(batch), batch.in_pz, labels)
            loss.backward()
            nn.utils.clip_grad_norm_(
                network.parameters(), MAX_GRADIENT_NORM, error_if_nonfinite=True, foreach=True
            )
            losses.append(loss.item())
        self._optimiser.step()
        return sum(losses) / len(losses)

    def weights(self) -> Weights:
        return _arrays(self.networks.state_dict())

    def snapshot(self) -> Weights:
        state = self._optimiser.state
        named = self.networks.named_parameters()
        return self.weights() | _arrays(
            {f"momentum.{name}": state[one]["momentum_buffer"] for name, one in named}
        )

    def restore(self, snapshot: Weights) -> None:
        self.networks.load_state_dict(
            {name: torch.tensor(snapshot[name]) for name in self.networks.state_dict()}
        )
        for name, parameter in self.networks.named_parameters():
            # In the parameter's own layout, which the fused optimiser takes for granted.
            momentum = torch.empty_like(parameter).copy_(torch.tensor(snapshot[f"momentum.{name}"]))
            self._optimiser.state[parameter]["momentum_buffer"] = momentum


def fit(
    recipe: Recipe, routed: bool, lesions: Sequence[Lesion], labels: Sequence[bool], seed: int, watch: Watch
) -> Fit:
    """The weights after the last step: the rate falls to zero, so no checkpoint has to be chosen."""
    settings, device = Settings(**recipe.settings), best_device()
    truth = torch.tensor(np.array(labels, np.float32), device=device)
    order = _order(len(lesions), settings, np.random.default_rng(seed))
    steps = order.shape[1]
    losses: list[float] = []
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed)
        learner = Learner(recipe, routed)
        if watch.saved:
            learner.restore(watch.saved)
            losses = watch.saved["losses"].tolist()
        for step in range(len(losses), steps):
            # Each step has its own seed, so that a resumed run draws what an unbroken one would.
            generator().manual_seed(seed + 1 + step)
            batches = [
                (augmented(stacked(recipe, [lesions[index] for index in chosen])), truth[chosen])
                for chosen in order[:, step].tolist()
            ]
            losses.append(learner.step(batches, step / steps))
            watch.stepped(losses, steps, lambda: learner.snapshot() | {"losses": np.array(losses)})
    return Fit(learner.weights(), losses)


def _order(count: int, settings: Settings, rng: np.random.Generator) -> IntArray:
    """(members, steps, batch): shuffled passes over the lesions, end to end so that every batch is full."""
    shape = (settings.members, settings.steps_for(count), min(settings.batch, count))
    passes = [rng.permutation(count) for _ in range(math.ceil(math.prod(shape) / count))]
    return np.concatenate(passes)[: math.prod(shape)].reshape(shape)


def _arrays(tensors: Mapping[str, Tensor]) -> Weights:
    return {name: np.array(value.cpu().numpy(), order="C") for name, value in tensors.items()}
