"""Where networks run, and in what precision."""

from functools import cache

import torch


@cache
def best_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    # Otherwise cuDNN picks algorithms that do not repeat from a seed.
    torch.backends.cudnn.deterministic = True
    return torch.device("cuda", torch.cuda.current_device())


def has_bfloat16() -> bool:
    """In hardware. torch also emulates it, more slowly than float32."""
    if best_device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return any(torch.cpu.get_capabilities().get(name) for name in ("amx_bf16", "avx512_bf16", "bf16"))


def generator() -> torch.Generator:
    """The one that random tensors on the device are drawn from."""
    device = best_device()
    return torch.cuda.default_generators[device.index] if device.type == "cuda" else torch.default_generator
