"""How a caller follows a training, stops it, and keeps what lets it go on after a kill."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import safetensors.numpy

from cnn_service.contract import Progress, Weights

SAVE_EVERY_S = 20.0
CURVE_POINTS = 30

Curves = list[list[float]]


class Checkpoints(Protocol):
    """A dict is one. A write must be whole or not at all."""

    def get(self, name: str, /) -> bytes | None: ...

    def __setitem__(self, name: str, content: bytes, /) -> None: ...


@dataclass(frozen=True)
class Monitor:
    progress: Progress = lambda share: None
    show_curves: Callable[[Curves], None] = lambda curves: None
    """Takes the loss curve of each fold so far, whenever the last one gains a point."""
    checkpoints: Checkpoints | None = None


def loss_curve(losses: Sequence[float], steps: int) -> list[float]:
    """The mean loss over each equal stretch of the steps."""
    stride = _stride(steps)
    return [round(float(np.mean(losses[at : at + stride])), 5) for at in range(0, len(losses), stride)]


def _stride(steps: int) -> int:
    return math.ceil(steps / CURVE_POINTS) or 1


class FoldWatch:
    """The `Watch` of the fold that follows those whose curves are `earlier`."""

    def __init__(self, monitor: Monitor, name: str, earlier: Curves, folds: int) -> None:
        self._monitor, self._name, self._earlier, self._folds = monitor, name, earlier, folds
        self._saved_at = time.monotonic()
        content = None if monitor.checkpoints is None else monitor.checkpoints.get(name)
        self.saved = safetensors.numpy.load(content) if content else None

    def progress(self, share: float) -> None:
        self._monitor.progress((len(self._earlier) + share) / self._folds)

    def stepped(self, losses: Sequence[float], steps: int, snapshot: Callable[[], Weights]) -> None:
        is_due = len(losses) == steps or time.monotonic() - self._saved_at >= SAVE_EVERY_S
        if is_due and self._monitor.checkpoints is not None:
            self.keep(snapshot())
        if len(losses) % _stride(steps) == 0:
            self._monitor.show_curves([*self._earlier, loss_curve(losses, steps)])
        self.progress(len(losses) / steps)

    def keep(self, snapshot: Weights) -> None:
        if self._monitor.checkpoints is not None:
            self._monitor.checkpoints[self._name] = safetensors.numpy.save(snapshot)
            self._saved_at = time.monotonic()
