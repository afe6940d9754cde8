"""The peer: the same network as one would first write it, in float32 eager torch with default layouts."""

import copy

import torch
from torch import Tensor, nn

from cnn_service.zonal_cnn.branch import DROPOUT, Branch
from cnn_service.zonal_cnn.learning import MAX_GRADIENT_NORM, MOMENTUM
from cnn_service.zonal_cnn.network import Batch, ZonalNetwork
from cnn_service.zonal_cnn.presets import Settings


class _PlainBranch(nn.Sequential):
    def __init__(self, branch: Branch) -> None:
        super().__init__(*map(_plain, branch.layers))

    def forward(self, cubes: Tensor) -> Tensor:
        return super().forward(cubes[:, None]).mean(dim=(2, 3, 4))


def _plain(layer: nn.Module) -> nn.Module:
    if isinstance(layer, nn.Conv3d):
        fresh = torch.empty(layer.weight.shape, device=layer.weight.device)
        layer.weight = nn.Parameter(fresh.copy_(layer.weight.detach()))
    if isinstance(layer, nn.Conv3d | nn.BatchNorm3d | nn.MaxPool3d):
        return layer
    return nn.LeakyReLU() if isinstance(layer, nn.LeakyReLU) else nn.Dropout(DROPOUT)


class Plain:
    """With a copy of the network's weights. Every lesion goes through every branch."""

    def __init__(self, network: ZonalNetwork, settings: Settings) -> None:
        self._network = copy.deepcopy(network)
        for role, branch in self._network.branches.items():
            assert isinstance(branch, Branch)
            self._network.branches[role] = _PlainBranch(branch)
        self._optimiser = torch.optim.SGD(
            self._network.parameters(), settings.learning_rate, MOMENTUM, weight_decay=settings.weight_decay
        )

    def step(self, batch: Batch, labels: Tensor) -> float:
        self._optimiser.zero_grad()
        loss = self._network.loss(self._network.train()(batch), batch.in_pz, labels)
        loss.backward()
        nn.utils.clip_grad_norm_(self._network.parameters(), MAX_GRADIENT_NORM)
        self._optimiser.step()
        return loss.item()

    @torch.no_grad()
    def scores(self, batch: Batch) -> list[float]:
        return self._network.eval()(batch).own_head.sigmoid().tolist()
