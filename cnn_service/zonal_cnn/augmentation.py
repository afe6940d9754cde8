"""From wide patches, (lesions, slices, rows, columns), to the cubes that the network takes."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from cnn_service.zonal_cnn.presets import CUBE_MM, MARGIN, T2_PLANES
from readerstudy.imaging.roles import Role

_MAX_TURN = math.radians(45)
_MAX_SHIFT_MM = 2.0
_MAX_CONTRAST, _MAX_BRIGHTNESS = 0.08, 0.04
_BLANKED_SHARE = 1 / 8


def central_cubes(patches: Mapping[Role, Tensor]) -> dict[Role, Tensor]:
    cubes = {}
    for role, patch in patches.items():
        border = (patch.shape[-1] - _cube_pixels(patch)) // 2
        cubes[role] = patch[..., border:-border, border:-border]
    return cubes


def augmented_cubes(patches: Mapping[Role, Tensor]) -> dict[Role, Tensor]:
    """One random pose a lesion, shared by its sequences, and a random contrast for each sequence."""
    count = len(patches[Role.T2_AXIAL])
    poses = _random_poses(count)
    upside_down = torch.rand(count, 1, 1, 1) < 0.5
    cubes = {}
    for role, patch in patches.items():
        pixels = _cube_pixels(patch)
        grid = functional.affine_grid(poses, [count, 1, pixels, pixels], align_corners=False)
        cube = functional.grid_sample(patch, grid, padding_mode="border", align_corners=False)
        cube = torch.where(upside_down, cube.flip(1), cube)
        contrast, brightness = _uniform(2, count, 1, 1, 1)
        cubes[role] = (cube - 0.5) * (1 + _MAX_CONTRAST * contrast) + 0.5 + _MAX_BRIGHTNESS * brightness

    planes = [role for role in T2_PLANES if role in cubes]
    # Blanking a lone plane would leave the T2 expert with nothing.
    if len(planes) > 1:
        blanked, chosen = torch.rand(count) < _BLANKED_SHARE, torch.randint(len(planes), (count,))
        for index, role in enumerate(planes):
            cubes[role][blanked & (chosen == index)] = 0
    return cubes


def _cube_pixels(patch: Tensor) -> int:
    return round(patch.shape[-1] / MARGIN)


def _uniform(*shape: int) -> Tensor:
    return 2 * torch.rand(shape) - 1


def _random_poses(count: int) -> Tensor:
    """(count, 2, 3), from the cube's in-plane coordinates to the patch's, both from -1 to 1."""
    turn = _MAX_TURN * _uniform(count)
    mirror = torch.where(torch.rand(count) < 0.5, -1.0, 1.0)
    across, down = _MAX_SHIFT_MM / (CUBE_MM / 2) * _uniform(2, count)
    entries = [mirror * turn.cos(), -turn.sin(), across, mirror * turn.sin(), turn.cos(), down]
    return torch.stack(entries, dim=1).reshape(count, 2, 3) / MARGIN
