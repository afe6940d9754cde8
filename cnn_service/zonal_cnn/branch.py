"""The convolutions of one sequence."""

from functools import cache

import torch
from torch import Tensor, nn

from cnn_service.device import has_bfloat16
from cnn_service.zonal_cnn.presets import T2_PLANES, Settings
from readerstudy.imaging.roles import Role

DROPOUT = 0.125
# Standard deviations of Gaussians about the finding, in half-widths of the cube.
_POOLING_SPREAD = 0.4
_PROFILE_SPREADS = (0.1, 0.2, 0.4, 0.8)


class Branch(nn.Module):
    """VGG-style: blocks of two in-plane convolutions, then one block of three across slices."""

    def __init__(self, role: Role, slices: int, settings: Settings) -> None:
        super().__init__()
        # T2 has finer pixels, and so one more block.
        blocks = [settings.filters * 2**block for block in range(3 if role in T2_PLANES else 2)]
        depth = 3 if slices > 1 else 1
        self.layers, channels = nn.Sequential(), 1
        for filters in blocks:
            last = filters == blocks[-1]
            across = depth if last else 1
            for _ in range(3 if last else 2):
                self.layers.append(
                    nn.Conv3d(channels, filters, (across, 3, 3), padding=(across // 2, 1, 1), bias=False)
                )
                self.layers.append(nn.LeakyReLU(inplace=True))
                self.layers.append(nn.BatchNorm3d(filters))
                channels = filters
            self.layers.append(nn.MaxPool3d((depth, 3, 3), (2 if last else 1, 2, 2), (depth // 2, 1, 1)))
            self.layers.append(_ByteDropout())
        self.layers.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
        self.profile = nn.BatchNorm1d(len(_PROFILE_SPREADS)) if settings.centred else None
        self.width = channels + len(_PROFILE_SPREADS) * settings.centred
        self._in_bfloat16 = settings.mixed_precision and has_bfloat16()

    def forward(self, cubes: Tensor) -> Tensor:
        """From (lesions, slices, rows, columns) to (lesions, width)."""
        with torch.autocast(cubes.device.type, torch.bfloat16, enabled=self._in_bfloat16):
            maps = self.layers(cubes[..., None].permute(0, 4, 1, 2, 3))
        if self.profile is None:
            return maps.float().mean(dim=(2, 3, 4))
        pooled = maps.float().flatten(2) @ _gaussians(maps.shape[2:], (_POOLING_SPREAD,), maps.device)
        # The image's own brightness at the finding and ever further around it.
        profile = cubes.flatten(1) @ _gaussians(cubes.shape[1:], _PROFILE_SPREADS, cubes.device)
        return torch.cat([pooled[..., 0], self.profile(profile)], 1)


@cache
@torch.inference_mode(False)
def _gaussians(shape: torch.Size, spreads: tuple[float, ...], device: torch.device) -> Tensor:
    """(voxels, spreads): weights about the middle that sum to 1."""
    axes = [torch.linspace(-1, 1, size) for size in shape]
    squared_distance = torch.cartesian_prod(*axes).square().sum(1, keepdim=True)
    return (-squared_distance / (2 * torch.tensor(spreads).square())).softmax(0).to(device)


class _ByteDropout(nn.Module):
    """nn.Dropout draws a number for each value, which takes as long as a convolution. This draws a byte."""

    def forward(self, maps: Tensor) -> Tensor:
        if not self.training:
            return maps
        words = torch.empty(maps.numel() // 8 + 1, dtype=torch.int64, device=maps.device).random_(
            -(2**63), None
        )
        kept = words.view(torch.uint8).as_strided(maps.shape, maps.stride()) >= round(256 * DROPOUT)
        return maps * kept.to(maps.dtype).div_(1 - DROPOUT)
