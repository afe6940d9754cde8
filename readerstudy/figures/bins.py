"""A model's raw output against its PI-RADS bins."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from readerstudy.figures.canvas import COLOURS, Drawing, label
from readerstudy.stats.binning import CATEGORIES, Binning


def output_against_bins(model: str, number: int, binning: Binning) -> Drawing:
    def draw(figure: Figure) -> None:
        left, right = figure.subplots(1, 2)
        points = []
        for index, head in enumerate(binning.heads):
            # Heads stand a little apart, so that one's points do not hide the other's.
            colour, shift = COLOURS[3 * index % len(COLOURS)], 0.14 * (index - (len(binning.heads) - 1) / 2)
            left.step(
                head.curve_raw, head.curve_bins + shift, where="mid", color=colour, linewidth=1, alpha=0.5
            )
            points += left.plot(
                binning.raw[head.lesions], binning.bins[head.lesions] + shift, "o", color=colour, ms=4
            )
        left.legend(points, [f"{label(head.head)} head" for head in binning.heads], loc="lower right")
        left.set(title="Raw output against bin", xlabel=f"Raw {label(model)} output", ylabel="PI-RADS bin")
        left.set(yticks=CATEGORIES, ylim=(0.6, 5.4))

        for category in np.unique(binning.bins):
            scaled = np.sort(binning.scaled[binning.bins == category])
            shares = np.arange(len(scaled) + 1) / len(scaled)
            colour = colormaps["viridis_r"](0.1 + 0.22 * (category - 1))
            name = f"Bin {category} (n = {len(scaled)})"
            right.step([0, *scaled, 1], [*shares, 1], where="post", color=colour, linewidth=1.6, label=name)
        right.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        right.set(title="ECDF within each bin", xlabel="Output, scaled to 0 to 1 within its head")
        right.set(ylabel="Share of lesions")

    caption = "Each point's bin was fitted with its patient left out; the steps show the fit to all patients."
    return Drawing(f"bins-{number}", f"{model} output and its bins", caption, draw, (11.5, 3.9))
