"""The score that each reader gave each case."""

from itertools import groupby

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from readerstudy.figures.canvas import INK, Drawing, label
from readerstudy.stats import Ratings
from readerstudy.stats.panels import find_panels

_MOST_NUMBERED_CASES, _MOST_NAMED_READERS = 60, 60


def scores_by_case(ratings: Ratings) -> Drawing:
    panels = find_panels(ratings.columns)
    # "with ..." is an average made afterwards, which nobody gave.
    arms = [
        panels[0],
        *(one for one in panels[1:] if not (one.algorithm or one.group or one.modality.startswith("with "))),
    ]
    rows = [
        *(column for arm in arms for column in arm.columns),
        *(panel.columns[0] for panel in panels[1:] if panel.algorithm and panel.modality == "binned"),
    ]
    scores = ratings.scores[rows]
    means = np.nan_to_num(np.nansum(scores, axis=0) / np.maximum((~np.isnan(scores)).sum(axis=0), 1))
    order = sorted(
        range(len(means)), key=lambda i: (ratings.cases[i].stratum, ratings.cases[i].truth, means[i])
    )
    cases, scores = [ratings.cases[index] for index in order], scores[:, order]
    is_five_point = set(np.unique(scores[~np.isnan(scores)])) <= {1, 2, 3, 4, 5}
    columns = [ratings.columns[row] for row in rows]
    names = [
        label(f"{c.reader} ({c.modality if c.algorithm or len(arms) > 1 else c.group})".removesuffix(" ()"))
        for c in columns
    ]

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        shades = colormaps["YlGnBu"].resampled(5 if is_five_point else 64).with_extremes(bad="#EEEEEE")
        low, high = (0.5, 5.5) if is_five_point else (float(np.nanmin(scores)), float(np.nanmax(scores)))
        image = axes.imshow(scores, shades, aspect="auto", interpolation="none", vmin=low, vmax=high)
        figure.colorbar(
            image, label="Score", ticks=MaxNLocator(5, integer=is_five_point), pad=0.01, aspect=12
        )
        axes.spines[:].set_visible(False)
        axes.set_yticks(*((range(len(names)), names) if len(names) <= _MOST_NAMED_READERS else ([], [])))
        axes.set_xticks([])
        if len(cases) <= _MOST_NUMBERED_CASES:
            axes.set_xticks(range(len(cases)), [label(case.label) for case in cases], rotation=90, fontsize=8)
            for (row, column), score in np.ndenumerate(scores if is_five_point else np.empty((0, 0))):
                if not np.isnan(score):
                    ink = "white" if score > 3 else INK
                    axes.text(column, row, f"{score:.0f}", ha="center", va="center", color=ink, fontsize=8)
        axes.tick_params(length=0)
        _mark_blocks(axes, [(case.stratum, case.truth) for case in cases])

    caption = "A column is a case, ordered by its mean score within each block. Grey has no score."
    size = (11.5, 1.6 + 0.26 * min(len(rows), _MOST_NAMED_READERS))
    return Drawing("scores", "Scores given to each case", caption, draw, size)


def _mark_blocks(axes: Axes, blocks: list[tuple[str, bool]]) -> None:
    centres, titles, start = [], [], -0.5
    for (stratum, truth), members in groupby(blocks):
        width = len(list(members))
        centres.append(start + width / 2)
        titles.append(f"{label(stratum)}\n{'positive' if truth else 'negative'}".strip())
        start += width
        axes.axvline(start, color="white", linewidth=3)
    top = axes.secondary_xaxis("top")
    top.set_xticks(centres, titles, fontweight="bold")
    top.tick_params(length=0)
    top.spines[:].set_visible(False)
