"""One map of early enhancement from the phases of a DCE series, for exams that come without Ktrans."""

from collections.abc import Sequence

import numpy as np

from readerstudy.imaging.geometry import Volume

EARLY_S = 60.0
# Of the greatest rise in mean signal. Below it, contrast has not arrived.
_ARRIVAL_SHARE = 0.1


def enhancement_map(phases: Sequence[Volume], times_s: Sequence[float]) -> Volume | None:
    """The mean rise over baseline in the minute after contrast arrives: the initial area under the curve.

    None where the phases are on different grids, or none of them enhances.
    """
    order = np.argsort(times_s, kind="stable")
    phases, times = [phases[index] for index in order], np.array(times_s)[order]
    grid = phases[0].grid
    if not all(
        phase.grid.size == grid.size and np.allclose(phase.grid.affine, grid.affine, atol=0.1)
        for phase in phases
    ):
        return None
    # The fat around the pelvis is bright and hardly enhances.
    columns, rows, _ = grid.size
    middle = np.s_[:, rows // 4 : rows - rows // 4, columns // 4 : columns - columns // 4]
    rise = np.array([phase.values()[middle].mean() for phase in phases])
    rise -= rise[0]
    if not rise.max() > 0:
        return None
    arrival = int(np.argmax(rise > _ARRIVAL_SHARE * rise.max()))
    end = int(np.searchsorted(times, times[arrival] + EARLY_S, side="right"))
    baseline, early = (
        np.mean([phase.values() for phase in span], axis=0)
        for span in (phases[:arrival], phases[arrival:end])
    )
    return Volume(np.maximum(early - baseline, 0), grid)
