"""The ROC and FROC curves of a radiomics system's report."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from cnn_service.report import Plot
from readerstudy.figures.canvas import COLOURS, RULE, Drawing, label

# Past this rate of false positives, nobody would use a detector.
_MOST_FALSE_POSITIVES = 4


def report_curves(plots: Sequence[Plot]) -> Drawing:
    def draw(figure: Figure) -> None:
        for index, plot in enumerate(plots, 1):
            axes = figure.add_subplot(1, max(len(plots), 2), index, title=plot.title)
            for curve, colour in zip(plot.curves, COLOURS, strict=False):
                axes.plot(curve.x, curve.y, color=colour, linewidth=1.6, label=label(curve.name))
            if plot.is_froc:
                axes.set(xlabel="False positives an exam", ylabel="Share of lesions found")
            else:
                axes.plot([0, 1], [0, 1], color=RULE, linewidth=1, zorder=0)
                axes.set(xlabel="1 \N{MINUS SIGN} specificity", ylabel="Sensitivity")
            right = _MOST_FALSE_POSITIVES if plot.is_froc else 1
            axes.set(xlim=(-0.01 * right, right), ylim=(0, 1.01))
            axes.legend(loc="lower right")

    return Drawing("curves", "Curves", "", draw, (7.8, 4.1))
