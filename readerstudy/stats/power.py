"""Power and size of a crossed or split-plot study, from a pilot (Hillis, Obuchowski and Berbaum 2011)."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from readerstudy.errors import InputError
from readerstudy.stats.analysis import judgeable
from readerstudy.stats.arrays import FloatArray
from readerstudy.stats.contrasts import is_factorial
from readerstudy.stats.covariance import jackknife
from readerstudy.stats.curves import as_curve
from readerstudy.stats.intervals import NO_VARIANCE
from readerstudy.stats.metrics import Auc
from readerstudy.stats.obuchowski_rockette import ObuchowskiRockette
from readerstudy.stats.panels import Panel, chosen_comparisons, find_panels
from readerstudy.stats.ratings import Ratings
from readerstudy.stats.results import Curve
from readerstudy.stats.serial import Serial
from readerstudy.stats.settings import Settings
from readerstudy.stats.wording import called

READER_COUNTS = (3, 4, 6, 8, 10, 15, 20)
FEWEST_PATIENTS, MOST_PATIENTS, MOST_READERS = 10, 20_000, 1_000
_LEAST_SHARE_READ = 0.9


@dataclass(frozen=True)
class Size:
    readers: int
    patients: int | None
    """The fewest that reach the target power. None if even MOST_PATIENTS do not."""
    power: float
    """With that many, or with MOST_PATIENTS."""


@dataclass(frozen=True)
class PowerPlan(Serial):
    sentence: str
    a: str
    b: str
    effect: float
    target: float
    readers: int
    patients: int
    power: float
    """For `readers` and `patients`."""
    sizes: tuple[Size, ...]
    curves: tuple[Curve, ...]
    """One for each of `sizes`: power (y) against patients (x)."""
    notes: tuple[str, ...]
    settings: Settings


@dataclass(frozen=True)
class _Pilot:
    """Variances of one reader's difference. Those from cases shrink as the patients grow in number."""

    of_readers: float
    of_unshared_cases: float
    of_shared_cases: float
    patients: int
    settings: Settings
    blocks: int = 1
    """Of the planned study. Each reader reads the patients of one."""

    def power(self, distance: float, readers: int, patients: ArrayLike) -> FloatArray:
        scale, alpha = self.patients / np.asarray(patients, float), self.settings.alpha
        unshared, shared = (
            self.of_unshared_cases * scale * self.blocks / readers,
            self.of_shared_cases * scale,
        )
        if self.settings.fixed == "readers":
            z, critical = distance / np.sqrt(unshared + shared), special.ndtri(1 - alpha / 2)
            return special.ndtr(z - critical) + special.ndtr(-z - critical)
        between = self.of_readers / readers + unshared
        variance = between if self.settings.fixed == "cases" else between + shared
        df = np.minimum((readers - self.blocks) * (variance / between) ** 2, 1e7)
        missed = special.ncfdtr(1, df, distance**2 / variance, special.fdtri(1, df, 1 - alpha))
        return 1 - np.nan_to_num(missed)  # NaN where the chance of a miss underflows.

    def size(self, distance: float, readers: int, target: float) -> Size:
        # Power need not rise with every patient, since the degrees of freedom fall, so no bisection.
        for patients in np.array_split(np.arange(FEWEST_PATIENTS, MOST_PATIENTS + 1), 40):
            power = self.power(distance, readers, patients)
            if (reached := power >= target).any():
                return Size(readers, int(patients[reached.argmax()]), float(power[reached.argmax()]))
        return Size(readers, None, float(power[-1]))


def plan_power(
    pilot: Ratings,
    effect: float = 0.05,
    readers: int | None = None,
    patients: int | None = None,
    target: float = 0.8,
    settings: Settings | None = None,
    blocks: int = 1,
) -> PowerPlan:
    """For the primary comparison in `settings`, if the true difference in AUC is `effect`.

    `readers` and `patients` default to the pilot's. A margin in `settings` adds to the effect.
    With more than one of `blocks`, the planned study divides its readers and patients evenly among them.
    """
    settings = settings or Settings()
    variances, a, b, notes = _from_pilot(pilot, settings)
    readers = max(len(a.readers), len(b.readers)) if readers is None else readers
    patients = variances.patients if patients is None else patients
    distance = effect + settings.margin
    if not 0 < distance < 1:
        raise InputError("The effect, with any margin added, must be an AUC difference above 0 and below 1.")
    if not (2 <= readers <= MOST_READERS and 2 <= patients <= MOST_PATIENTS and settings.alpha < target < 1):
        raise InputError(
            f"A plan needs 2 to {MOST_READERS:,} readers, 2 to {MOST_PATIENTS:,} patients, and a target "
            "power above alpha and below 1, such as 0.8."
        )
    if not 1 <= blocks < readers:
        raise InputError("A plan needs more readers than blocks.")
    variances = replace(variances, blocks=blocks)
    power = float(variances.power(distance, readers, patients))
    sizes = {
        count: variances.size(distance, count, target)
        for count in sorted({*READER_COUNTS, readers})
        if count > blocks
    }
    needed = sizes[readers].patients
    axis = np.unique(
        np.linspace(FEWEST_PATIENTS, 2 * max(patients, needed or 0, FEWEST_PATIENTS), 60).round()
    )
    goal = "non-inferiority" if settings.margin else "the difference"
    outlook = (
        f"needs {needed:,} patients" if needed else f"is out of reach with up to {MOST_PATIENTS:,} patients"
    )
    return PowerPlan(
        f"If {called(a)} and {called(b)} differ by {effect:g} in AUC, {readers} readers and {patients:,} "
        f"patients give {power:.0%} power to show {goal}. With {readers} readers, {target:.0%} power "
        f"{outlook}.",
        *(a.name, b.name, effect, target, readers, patients, power, tuple(sizes.values())),
        curves=tuple(as_curve(f"{n} readers", axis, variances.power(distance, n, axis)) for n in sizes),
        notes=tuple(notes),
        settings=settings,
    )


def _from_pilot(pilot: Ratings, settings: Settings) -> tuple[_Pilot, Panel, Panel, list[str]]:
    pilot, notes = judgeable(pilot)
    panels = find_panels(pilot.columns)
    pairs = chosen_comparisons(panels, settings)
    if not pairs:
        raise InputError("A pilot needs something to compare: a second modality, or an algorithm.")
    a, b = (next(panel for panel in panels if panel.name == name) for name in pairs[0])
    humans = {side.readers for side in (a, b) if not side.algorithm}
    if len(humans) != 1 or len(humans.pop()) < 2:
        raise InputError(
            "A pilot needs the same two or more readers on both sides, or such readers and an algorithm."
        )
    pilot_columns = np.isin(np.arange(len(pilot.columns)), a.columns + b.columns)
    compared = pilot.of_columns(pilot_columns)
    if compared.read.mean(axis=1).min() < _LEAST_SHARE_READ:
        raise InputError(
            f"A pilot must be fully crossed, but a reader has scored under {_LEAST_SHARE_READ:.0%} of its "
            "cases. Use one block of a split-plot study."
        )
    auc = Auc(pilot.scores, pilot.truth, pilot.patient)
    pooled = panels if is_factorial(panels) and pilot.read.all() else ()
    model = ObuchowskiRockette(auc.values, jackknife(auc), pooled=pooled)
    design = model.design(a, b)
    parts = model.components(design)
    of_readers = design.readers * (parts.between_readers - parts.unshared_cases)
    unshared = design.readers * parts.unshared_cases + min(parts.shared_cases, 0)
    if unshared < NO_VARIANCE:
        raise InputError(
            "The pilot's difference does not vary from case to case, so it says nothing of power."
        )
    if of_readers < 0:
        notes.append(
            "The pilot's variance between readers is negative and counts as 0, so the plan may be optimistic."
        )
    counts = compared.counts()
    notes.append(
        f"The plan keeps the pilot's mix: {counts.diseased_cases} diseased and {counts.healthy_cases} "
        f"healthy cases in {counts.patients} patients. It is for the Obuchowski-Rockette test."
    )
    return (
        _Pilot(max(of_readers, 0), unshared, max(parts.shared_cases, 0), counts.patients, settings),
        a,
        b,
        notes,
    )
