"""What every figure shares: its look, and its way out as SVG."""

import io
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import matplotlib
from matplotlib.figure import Figure

from readerstudy.stats.results import Estimate

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#7A5195", "#8C6D31")
MODEL_COLOURS = ("#D55E00", "#8E1B1B", "#B8860B")
INK, MUTED, RULE, WARNING = "#17242B", "#55656E", "#DAE1E5", "#775000"
_LONGEST_LABEL = 48

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "readerstudy",
    # Labels are users' text, in which a dollar sign is a dollar sign.
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": RULE,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
}
# matplotlib's settings are global, and a worker runs two jobs at once.
_drawing = threading.Lock()


@dataclass(frozen=True)
class Drawing:
    name: str
    title: str
    caption: str
    draw: Callable[[Figure], None]
    size_inches: tuple[float, float]

    def svg(self, notice: str = "") -> bytes:
        """`notice` is printed on the figure, which may travel without its page."""
        with _drawing, matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
            figure = Figure(self.size_inches, layout="constrained")
            self.draw(figure)
            if notice:
                figure.suptitle(notice, x=0.005, ha="left", color=WARNING, fontsize=8.5)
            content = io.BytesIO()
            figure.savefig(
                content, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
            )
        return content.getvalue()


def label(text: str) -> str:
    """Short enough to fit, and without what XML cannot hold."""
    text = re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def colours_of(estimates: Sequence[Estimate]) -> dict[str, str]:
    """By name. A group keeps its colour in every modality; without groups, each modality has one."""
    has_groups = any(estimate.group for estimate in estimates)
    people: dict[str, int] = {}
    models: dict[tuple[str, ...], int] = {}
    colours = {}
    for estimate in estimates:
        if estimate.algorithm:
            colour = MODEL_COLOURS[models.setdefault(estimate.readers, len(models)) % len(MODEL_COLOURS)]
        elif has_groups and not estimate.group:
            colour = INK
        else:
            colour = COLOURS[
                people.setdefault(estimate.group or estimate.modality, len(people)) % len(COLOURS)
            ]
        colours[estimate.name] = colour
    return colours
