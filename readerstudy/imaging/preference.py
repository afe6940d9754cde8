"""Which series readers open on and models take, where an exam has several of a role."""

from collections.abc import Sequence

import numpy as np

from readerstudy.imaging.incoming import IncomingSeries
from readerstudy.imaging.roles import Role

# PI-RADS asks for 1,400 or more, and little signal is left past 2,000.
_HIGH_B = (1400, 2000)
_EARLY_ENHANCEMENT = 0.6


def mark_preferred(series: Sequence[IncomingSeries]) -> None:
    """series: in the order of acquisition."""
    for role in {one.role for one in series} - {Role.OTHER}:
        rivals = [one for one in series if one.role is role]
        chosen = next((one for one in rivals if one.is_preferred), None) or _best(role, rivals)
        for one in rivals:
            one.is_preferred = one is chosen


def b_value_merit(b_value: float | None) -> tuple[int, float]:
    """The highest of the high values, else the lowest of those beyond, else the highest of the rest."""
    if b_value is None:
        return 0, 0
    if b_value > _HIGH_B[1]:
        return 1, -b_value
    return 2 if b_value >= _HIGH_B[0] else 0, b_value


def _best(role: Role, rivals: list[IncomingSeries]) -> IncomingSeries:
    if role is Role.DWI:
        return max(reversed(rivals), key=lambda one: b_value_merit(one.b_value))
    if role is Role.DCE:
        return _early_enhanced(sorted(rivals, key=lambda one: one.time_s or 0))
    if role in (Role.ADC, Role.KTRANS):
        return rivals[0]
    # The finest is the prostate's and not the pelvis's; a repeat is made because the first was blurred.
    return min(reversed(rivals), key=lambda one: (_is_stir(one), round(one.volume.grid.spacing_mm[0], 1)))


def _is_stir(series: IncomingSeries) -> bool:
    return "IR" in str(series.attributes.get("ScanningSequence"))


def _early_enhanced(phases: list[IncomingSeries]) -> IncomingSeries:
    columns, rows, _ = phases[0].volume.grid.size
    middle = np.s_[:, rows // 3 : -(rows // 3), columns // 3 : -(columns // 3)]
    means = np.array([phase.volume.values()[middle].mean() for phase in phases])
    rise = means - means[0]
    return phases[int(np.argmax(rise >= _EARLY_ENHANCEMENT * rise.max()))]
