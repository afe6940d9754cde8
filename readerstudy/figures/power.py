"""Power against the number of patients, for several numbers of readers."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from readerstudy.figures.canvas import INK, MODEL_COLOURS, MUTED, Drawing
from readerstudy.stats import PowerPlan


def power_curves(plan: PowerPlan) -> Drawing:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        shades = colormaps["YlGnBu"](np.linspace(0.3, 1, len(plan.curves)))
        for size, curve, shade in zip(plan.sizes, plan.curves, shades, strict=True):
            is_planned = size.readers == plan.readers
            colour, width = (MODEL_COLOURS[0], 2.4) if is_planned else (shade, 1.3)
            axes.plot(curve.x, curve.y, color=colour, linewidth=width, label=f"{size.readers} readers")
        axes.axhline(plan.target, color=MUTED, linestyle="dotted", linewidth=1, label="Target")
        axes.plot(plan.patients, plan.power, "o", color=INK, label="Planned")
        axes.set(xlabel="Patients", ylabel="Power", ylim=(0, 1.01))
        axes.set_xlim(left=0)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))

    return Drawing("power", "Power", "", draw, (7.6, 4))
