"""ROC and FROC curves."""

from collections.abc import Mapping, Sequence
from math import ceil

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from readerstudy.figures.canvas import RULE, Drawing, colours_of, label
from readerstudy.stats import Analysis, FrocAnalysis
from readerstudy.stats.panels import UNAIDED
from readerstudy.stats.results import Curve, Estimate, Stratum

_CURVES_A_PLOT = 8
_MOST_PLOTS = 6
_PLOTS_A_ROW = 3
_AVERAGE = "A group's curve is the mean of its readers' curves."


def roc_curves(result: Analysis) -> Drawing:
    plots = [(title, shown, result.curves) for title, shown in _by_modality(result.estimates)]
    caption = f"{_AVERAGE} The legend gives each AUC."
    return _roc_drawing("roc", "ROC curves", caption, plots, colours_of(result.estimates))


def roc_curves_by_stratum(result: Analysis) -> Drawing | None:
    plots = [
        (stratum_title(stratum), _by_modality(stratum.estimates)[0][1], stratum.curves)
        for stratum in result.strata
        if stratum.estimates
    ]
    caption = "A small stratum is descriptive: its curves rest on few patients."
    if len(_by_modality(result.estimates)) > 1:
        caption += " They are those of the first plot of the ROC curves."
    colours = colours_of(result.estimates)
    return _roc_drawing("roc-by-stratum", "ROC curves by stratum", caption, plots, colours) if plots else None


def froc_curves(result: FrocAnalysis) -> Drawing:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        _plot(axes, result.estimates[:_CURVES_A_PLOT], result.curves, colours_of(result.estimates))
        axes.set(xlabel="False positives a case", ylabel="Share of lesions found", ylim=(0, 1.01))
        axes.set_xlim(left=0)

    return Drawing("froc", "FROC curves", f"{_AVERAGE} The legend gives each wAFROC figure.", draw, (7, 5.4))


def stratum_title(stratum: Stratum) -> str:
    return label(stratum.name) + ("" if stratum.status == "tested" else " (small stratum)")


def _by_modality(estimates: Sequence[Estimate]) -> list[tuple[str, Sequence[Estimate]]]:
    """Unaided readers stand with the models, and each other modality has a plot of its own."""
    first = [one for one in estimates if one.algorithm or one.modality.casefold() == UNAIDED]
    if all(one.algorithm for one in first):
        starts = range(0, len(estimates), _CURVES_A_PLOT)
        return [("", estimates[start : start + _CURVES_A_PLOT]) for start in starts]
    others = dict.fromkeys(
        one.modality for one in estimates if one not in first and "unrounded" not in one.modality
    )
    return [
        ("Alone" if others else "", first),
        *(
            (label(name[0].upper() + name[1:]), [one for one in estimates if one.modality == name])
            for name in others
        ),
    ]


def _roc_drawing(
    name: str,
    title: str,
    caption: str,
    plots: Sequence[tuple[str, Sequence[Estimate], Sequence[Curve]]],
    colours: Mapping[str, str],
) -> Drawing:
    shown = plots[:_MOST_PLOTS]
    columns, rows = min(len(shown), _PLOTS_A_ROW), ceil(len(shown) / _PLOTS_A_ROW)
    most_curves = max(len(estimates) for _, estimates, _ in shown)

    def draw(figure: Figure) -> None:
        for index, (heading, estimates, curves) in enumerate(shown, 1):
            axes = figure.add_subplot(rows, columns, index)
            axes.plot([0, 1], [0, 1], color=RULE, linewidth=1)
            _plot(axes, estimates, curves, colours)
            axes.set(
                title=heading,
                xlabel="1 \N{MINUS SIGN} specificity",
                ylabel="Sensitivity",
                box_aspect=1,
                anchor="N",
            )
            axes.set(xlim=(-0.01, 1), ylim=(0, 1.01))

    omitted = f" The first {len(shown)} of {len(plots)} plots are shown." if len(plots) > len(shown) else ""
    return Drawing(
        name, title, caption + omitted, draw, (max(3.9 * columns, 5.2), (4.3 + 0.2 * most_curves) * rows)
    )


def _plot(
    axes: Axes, estimates: Sequence[Estimate], curves: Sequence[Curve], colours: Mapping[str, str]
) -> None:
    by_name = {curve.name: curve for curve in curves}
    lines = []
    for index, estimate in enumerate(estimates):
        curve, colour = by_name[estimate.name], colours[estimate.name]
        repeats = sum(colours[earlier.name] == colour for earlier in estimates[:index])
        style = ("solid", "dashed", "dotted", "dashdot")[repeats % 4]
        lines += axes.plot(curve.x, curve.y, color=colour, linestyle=style, linewidth=1.6)
    names = [f"{label(one.name)}: {one.estimate:.2f}" for one in estimates]
    axes.legend(lines, names, loc="upper left", bbox_to_anchor=(0, -0.15), borderaxespad=0, borderpad=0)
