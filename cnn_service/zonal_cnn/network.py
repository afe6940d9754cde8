"""A branch a sequence, an expert a kind of contrast, and a head for each side of the PZ boundary."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from cnn_service.contract import ZONES, Recipe
from cnn_service.zonal_cnn.branch import Branch
from cnn_service.zonal_cnn.presets import T2_PLANES, Settings
from readerstudy.imaging.roles import Role

_EXPERT_SEQUENCES = {"t2": T2_PLANES, "diffusion": (Role.ADC, Role.DWI), "dce": (Role.KTRANS, Role.DCE)}
# The first head is the PZ's, and the last is that of all other zones.
_ROUTED_HEADS = {"peripheral": ("diffusion", "dce"), "other": ("t2", "diffusion")}
_ONE_HEAD = {"common": tuple(_EXPERT_SEQUENCES)}

# Each output's share of the loss, for a lesion in the PZ and for one outside it.
_HEAD_WEIGHT = 0.50
_EXPERT_WEIGHTS = {"t2": (0.05, 0.20), "diffusion": (0.25, 0.25), "dce": (0.20, 0.05)}
_POSITIVE_WEIGHT = 3.0


@dataclass(frozen=True)
class Batch:
    cubes: Mapping[Role, Tensor]
    """(lesions, slices, rows, columns) for each sequence."""
    present: Mapping[Role, Tensor]
    """(lesions): False where the sequence is missing or hidden."""
    zones: Tensor
    """Indices into ZONES."""

    @property
    def in_pz(self) -> Tensor:
        return self.zones == ZONES.index("PZ")


@dataclass(frozen=True)
class Logits:
    own_head: Tensor
    experts: dict[str, Tensor]


class ZonalNetwork(nn.Module):
    def __init__(self, recipe: Recipe, routed: bool) -> None:
        super().__init__()
        settings, shapes = Settings(**recipe.settings), recipe.preprocessing.shapes
        branches = {role: Branch(role, shape[0], settings) for role, shape in shapes.items()}
        self._routed = routed
        self._sequences = {
            expert: taken
            for expert, roles in _EXPERT_SEQUENCES.items()
            if (taken := [r for r in roles if r in shapes])
        }
        # A head that has none of its own experts, as the PZ's on T2 alone, takes those that there are.
        self._joined = {
            head: [expert for expert in experts if expert in self._sequences] or list(self._sequences)
            for head, experts in (_ROUTED_HEADS if routed else _ONE_HEAD).items()
        }
        units = settings.expert_units
        self.branches = nn.ModuleDict({role.value: branch for role, branch in branches.items()})
        self.experts, self.verdicts, self.heads = nn.ModuleDict(), nn.ModuleDict(), nn.ModuleDict()
        for expert, roles in self._sequences.items():
            features = sum(branches[role].width for role in roles) + len(ZONES)
            self.experts[expert] = nn.Sequential(nn.Linear(features, units), nn.LeakyReLU())
            self.verdicts[expert] = nn.Linear(units, 1)
        for head, experts in self._joined.items():
            self.heads[head] = nn.Linear(units * len(experts), 1)
        # A head corrects the mean of its experts, so one that meets no lesion of its zone is not random.
        for parameter in self.heads.parameters():
            nn.init.zeros_(parameter)

    def forward(self, batch: Batch) -> Logits:
        features = {
            role: self.branches[role](cubes) * batch.present[role][:, None]
            for role, cubes in batch.cubes.items()
        }
        return self._judge(features, batch)

    def logits(self, batch: Batch) -> Tensor:
        """The heads' output alone. A branch runs only for lesions whose head uses it, so the PZ skips T2."""
        joined = list(self._joined.values())
        features = {}
        for expert, roles in self._sequences.items():
            wanted = torch.where(batch.in_pz, expert in joined[0], expert in joined[-1])
            for role in roles:
                branch, chosen = self.branches[role], wanted & batch.present[role]
                features[role] = torch.zeros((len(chosen), branch.width), device=chosen.device)  # type: ignore[arg-type]
                if chosen.any():
                    features[role][chosen] = branch(batch.cubes[role][chosen])
        return self._judge(features, batch).own_head

    def loss(self, logits: Logits, in_pz: Tensor, labels: Tensor) -> Tensor:
        """Unrouted, an expert weighs the same in every zone."""

        def cross_entropy(output: Tensor) -> Tensor:
            return functional.binary_cross_entropy_with_logits(
                output, labels, pos_weight=labels.new_tensor(_POSITIVE_WEIGHT), reduction="none"
            )

        loss = _HEAD_WEIGHT * cross_entropy(logits.own_head)
        for expert, output in logits.experts.items():
            weights = _EXPERT_WEIGHTS[expert]
            loss = loss + (
                torch.where(in_pz, *weights) if self._routed else sum(weights) / 2
            ) * cross_entropy(output)
        return loss.mean()

    def _judge(self, features: Mapping[Role, Tensor], batch: Batch) -> Logits:
        zone = functional.one_hot(batch.zones, len(ZONES)).float()
        hidden = {
            expert: self.experts[expert](torch.cat([*(features[role] for role in roles), zone], 1))
            for expert, roles in self._sequences.items()
        }
        verdicts = {expert: self.verdicts[expert](units)[:, 0] for expert, units in hidden.items()}
        heads = [
            torch.stack([verdicts[expert] for expert in experts]).mean(0)
            + self.heads[head](torch.cat([hidden[expert] for expert in experts], 1))[:, 0]
            for head, experts in self._joined.items()
        ]
        return Logits(torch.where(batch.in_pz, heads[0], heads[-1]), verdicts)


def members(recipe: Recipe, routed: bool) -> list[ZonalNetwork]:
    return [ZonalNetwork(recipe, routed) for _ in range(Settings(**recipe.settings).members)]
