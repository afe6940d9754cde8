"""Loss curves as the points of an inline SVG, which a page can redraw while the model trains."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from cnn_service.monitor import CURVE_POINTS

LEFT, RIGHT, TOP, BOTTOM = 44, 560, 10, 170
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#8a6d00")


@dataclass(frozen=True)
class Line:
    fold: int
    colour: str
    points: str
    legend_y: int


@dataclass(frozen=True)
class Chart:
    lines: list[Line]
    ticks: list[tuple[str, int]]
    """Each one's label and height."""


def loss_chart(curves: Sequence[Sequence[float]]) -> Chart | None:
    losses = [loss for curve in curves for loss in curve if math.isfinite(loss)]
    if not losses:
        return None
    top = max(math.ceil(max(losses) / 0.4), 1) * 0.4
    across = (RIGHT - LEFT) / max((len(curves[0]) if len(curves) > 1 else CURVE_POINTS) - 1, 1)

    def height(loss: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * loss / top

    def points(curve: Sequence[float]) -> str:
        return " ".join(f"{LEFT + across * at:.1f},{height(loss):.1f}" for at, loss in enumerate(curve))

    lines = [
        Line(fold, colour, points(curve), TOP + 20 * fold)
        for fold, (colour, curve) in enumerate(zip(_COLOURS, curves, strict=False), 1)
    ]
    return Chart(
        lines, [(f"{top * quarter / 4:.1f}", round(height(top * quarter / 4))) for quarter in range(5)]
    )
