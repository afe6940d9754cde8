"""Each estimate with its confidence interval, overall and by stratum."""

import textwrap
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from readerstudy.figures.canvas import MUTED, Drawing, colours_of, label
from readerstudy.figures.curves import stratum_title
from readerstudy.stats import Analysis, FrocAnalysis
from readerstudy.stats.results import Estimate
from readerstudy.stats.wording import confidence_level

_MOST_STRATA = 5
_MOST_ROWS = 60


def interval_plot(result: Analysis | FrocAnalysis) -> Drawing:
    strata = result.strata[:_MOST_STRATA] if isinstance(result, Analysis) else ()
    estimates = result.estimates[:_MOST_ROWS]
    rows = {estimate.name: row for row, estimate in enumerate(estimates)}
    colours = colours_of(estimates)
    everything = [*estimates, *(estimate for stratum in strata for estimate in stratum.estimates)]
    lowest = min(0.5, *(min(one.estimate, *(one.ci or (1,))) for one in everything))
    metric = "AUC" if isinstance(result, Analysis) else "wAFROC"

    def draw(figure: Figure) -> None:
        overall, *others = figure.subplots(1, 1 + len(strata), sharex=True, sharey=True, squeeze=False)[0]
        overall.set_yticks(range(len(rows)), [label(name) for name in rows])
        overall.set(ylim=(len(rows) - 0.4, -0.6), xlim=(max(lowest - 0.03, -0.02), 1.02))
        _plot(overall, "Overall", metric, estimates, rows, colours, is_small=False)
        for axes, stratum in zip(others, strata, strict=True):
            _plot(
                axes,
                stratum_title(stratum),
                metric,
                stratum.estimates,
                rows,
                colours,
                stratum.status != "tested",
            )
            if not stratum.estimates:
                note = textwrap.fill(stratum.note, 24)
                axes.text(0.5, 0.5, note, transform=axes.transAxes, ha="center", va="center", color=MUTED)
                axes.grid(False)

    caption = f"{metric} with its {confidence_level(result.settings.alpha)} interval."
    if any(stratum.status == "descriptive" for stratum in strata):
        caption += " Open markers are in a small stratum, and are descriptive only."
    size = (max(7, 4.6 + 2.3 * len(strata)), 1.2 + 0.27 * len(rows))
    return Drawing("intervals", "Intervals", caption, draw, size)


def _plot(
    axes: Axes,
    title: str,
    metric: str,
    estimates: Sequence[Estimate],
    rows: Mapping[str, int],
    colours: Mapping[str, str],
    is_small: bool,
) -> None:
    axes.set(title=title, xlabel=metric, axisbelow=True)
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    for estimate in (one for one in estimates if one.name in rows):
        row, colour = rows[estimate.name], colours[estimate.name]
        if estimate.ci:
            axes.plot(estimate.ci, [row, row], color=colour, linewidth=1.5)
        marker = "D" if estimate.algorithm else "o"
        axes.plot(
            estimate.estimate, row, marker, color=colour, markerfacecolor="white" if is_small else colour
        )
