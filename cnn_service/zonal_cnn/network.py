"""A branch a sequence, an expert a kind of contrast, and a head for each side of the PZ boundary."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from cnn_service.contract import ZONES
from cnn_service.zonal_cnn.presets import T2_PLANES, Settings
from readerstudy.imaging.roles import Role

_DROPOUT = 0.125
_EXPERT_SEQUENCES = {"t2": T2_PLANES, "diffusion": (Role.ADC, Role.DWI), "dce": (Role.KTRANS,)}
_HEAD_EXPERTS = {"peripheral": ("diffusion", "dce"), "other": ("t2", "diffusion")}

# Each output's share of the loss, for a lesion in the PZ and for one outside it.
_HEAD_WEIGHT = 0.50
_EXPERT_WEIGHTS = {"t2": (0.05, 0.20), "diffusion": (0.25, 0.25), "dce": (0.20, 0.05)}
_POSITIVE_WEIGHT = 3.0


@dataclass(frozen=True)
class Logits:
    routed: Tensor
    """From each lesion's own head."""
    experts: dict[str, Tensor]
    in_pz: Tensor


class ZonalNetwork(nn.Module):
    def __init__(self, sequences: Collection[Role], settings: Settings) -> None:
        super().__init__()
        self.branches = nn.ModuleDict({role: _Branch(role, settings.filters) for role in sequences})
        self._sequences = {
            expert: present
            for expert, roles in _EXPERT_SEQUENCES.items()
            if (present := [role for role in roles if role in sequences])
        }
        self._joined = {
            head: [expert for expert in experts if expert in self._sequences]
            for head, experts in _HEAD_EXPERTS.items()
        }
        units = settings.expert_units
        self.experts, self.verdicts, self.heads = nn.ModuleDict(), nn.ModuleDict(), nn.ModuleDict()
        for expert, roles in self._sequences.items():
            features = sum(_block_filters(role, settings.filters)[-1] for role in roles) + len(ZONES)
            self.experts[expert] = nn.Sequential(nn.Linear(features, units), nn.LeakyReLU())
            self.verdicts[expert] = nn.Linear(units, 1)
        for head, experts in self._joined.items():
            self.heads[head] = nn.Linear(units * len(experts), 1)
        # A head corrects the mean of its experts, so one that meets no lesion of its zone is not random.
        for parameter in self.heads.parameters():
            nn.init.zeros_(parameter)
        self.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]

    def forward(self, cubes: Mapping[Role, Tensor], zones: Tensor) -> Logits:
        """cubes: (lesions, slices, rows, columns) for each sequence. zones: indices into ZONES."""
        zone = functional.one_hot(zones, len(ZONES)).float()
        hidden = {
            expert: self.experts[expert](torch.cat([*(self.branches[r](cubes[r]) for r in roles), zone], 1))
            for expert, roles in self._sequences.items()
        }
        verdicts = {expert: self.verdicts[expert](features)[:, 0] for expert, features in hidden.items()}
        heads = {
            head: torch.stack([verdicts[expert] for expert in experts]).mean(0)
            + self.heads[head](torch.cat([hidden[expert] for expert in experts], 1))[:, 0]
            for head, experts in self._joined.items()
        }
        in_pz = zones == ZONES.index("PZ")
        return Logits(torch.where(in_pz, heads["peripheral"], heads["other"]), verdicts, in_pz)


def compound_loss(logits: Logits, labels: Tensor) -> Tensor:
    def cross_entropy(output: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            output, labels, pos_weight=labels.new_tensor(_POSITIVE_WEIGHT), reduction="none"
        )

    loss = _HEAD_WEIGHT * cross_entropy(logits.routed)
    for expert, output in logits.experts.items():
        loss = loss + torch.where(logits.in_pz, *_EXPERT_WEIGHTS[expert]) * cross_entropy(output)
    return loss.mean()


def _block_filters(role: Role, first: int) -> list[int]:
    """T2 has finer pixels, and so one more block."""
    return [first * 2**block for block in range(3 if role in T2_PLANES else 2)]


class _Branch(nn.Sequential):
    """VGG-style: blocks of two in-plane convolutions, then one block of three across slices."""

    def __init__(self, role: Role, first_filters: int) -> None:
        super().__init__()
        blocks = _block_filters(role, first_filters)
        channels = 1
        for filters in blocks:
            last = filters == blocks[-1]
            for _ in range(3 if last else 2):
                kernel, padding = ((3, 3, 3), (1, 1, 1)) if last else ((1, 3, 3), (0, 1, 1))
                self.append(nn.Conv3d(channels, filters, kernel, padding=padding, bias=False))
                self.append(nn.LeakyReLU())
                self.append(nn.BatchNorm3d(filters))
                channels = filters
            self.append(nn.MaxPool3d(3, stride=(2 if last else 1, 2, 2), padding=1))
            self.append(nn.Dropout(_DROPOUT))

    def forward(self, cubes: Tensor) -> Tensor:
        return super().forward(cubes[..., None].permute(0, 4, 1, 2, 3)).mean(dim=(2, 3, 4))
