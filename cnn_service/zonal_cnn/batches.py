"""From lesions' wide patches to the cubes that the network takes, as they are or augmented."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cnn_service.contract import ZONES, Lesion, Recipe
from cnn_service.device import best_device
from cnn_service.zonal_cnn.network import Batch
from cnn_service.zonal_cnn.presets import CUBE_MM, MARGIN, T2_PLANES

_MAX_TURN = math.radians(45)
_MAX_SHIFT_MM = 2.0
_MAX_CONTRAST, _MAX_BRIGHTNESS = 0.08, 0.04
_BLANKED_T2_SHARE = 1 / 8
# So that a network has met a missing sequence, and with either label, before it has to score without one.
_HIDDEN_SHARE = 1 / 16


def stacked(recipe: Recipe, lesions: Sequence[Lesion]) -> Batch:
    """Of the whole patches, on the device."""
    device, patches, present = best_device(), {}, {}
    for role, shape in recipe.preprocessing.shapes.items():
        blank = np.zeros(shape, np.float32)
        own = np.stack([lesion.patches.get(role, blank) for lesion in lesions], dtype=np.float32)
        patches[role] = torch.from_numpy(own).to(device)
        present[role] = torch.tensor([role in lesion.patches for lesion in lesions], device=device)
    return Batch(patches, present, torch.tensor([ZONES.index(one.zone) for one in lesions], device=device))


def central(wide: Batch) -> Batch:
    cubes = {}
    for role, patch in wide.cubes.items():
        border = (patch.shape[-1] - _cube_pixels(patch)) // 2
        cubes[role] = patch[..., border:-border, border:-border]
    return Batch(cubes, wide.present, wide.zones)


def augmented(wide: Batch) -> Batch:
    """One random pose a lesion, shared by its sequences, and a random contrast for each sequence."""
    count = len(wide.zones)
    poses, upside_down = _random_poses(count), _chance(0.5, count)[:, None, None, None]
    cubes = {}
    for role, patch in wide.cubes.items():
        pixels = _cube_pixels(patch)
        grid = functional.affine_grid(poses * (pixels / patch.shape[-1]), [count, 1, pixels, pixels], False)
        cube = functional.grid_sample(patch, grid, padding_mode="border", align_corners=False)
        cube = torch.where(upside_down, cube.flip(1), cube)
        contrast, brightness = _uniform(2, count, 1, 1, 1)
        cubes[role] = (
            cube.sub_(0.5).mul_(1 + _MAX_CONTRAST * contrast).add_(0.5 + _MAX_BRIGHTNESS * brightness)
        )

    present = {role: ~_chance(_HIDDEN_SHARE, count) for role in cubes}
    if len(planes := [role for role in T2_PLANES if role in cubes]) > 1:
        blanked = _chance(_BLANKED_T2_SHARE, count)
        chosen = torch.randint(len(planes), (count,), device=best_device())
        present |= {role: ~(blanked & (chosen == index)) for index, role in enumerate(planes)}
    return Batch(cubes, present, wide.zones)


def _cube_pixels(patch: Tensor) -> int:
    return round(patch.shape[-1] / MARGIN)


def _uniform(*shape: int) -> Tensor:
    return 2 * torch.rand(shape, device=best_device()) - 1


def _chance(share: float, count: int) -> Tensor:
    return torch.rand(count, device=best_device()) < share


def _random_poses(count: int) -> Tensor:
    """(count, 2, 3), in the plane, in half-widths of the cube."""
    turn = _MAX_TURN * _uniform(count)
    mirror = torch.where(_chance(0.5, count), -1.0, 1.0)
    across, down = _MAX_SHIFT_MM / (CUBE_MM / 2) * _uniform(2, count)
    entries = [mirror * turn.cos(), -turn.sin(), across, mirror * turn.sin(), turn.cos(), down]
    return torch.stack(entries, dim=1).reshape(count, 2, 3)
