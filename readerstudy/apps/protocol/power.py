"""The power of the primary comparison, for the size that a study has."""

from dataclasses import replace

import numpy as np
from scipy import optimize

from readerstudy.apps.accounts.models import User
from readerstudy.apps.analysis import snapshots
from readerstudy.apps.analysis.models import Analysis
from readerstudy.apps.protocol.services import amend
from readerstudy.apps.studies.description import counted
from readerstudy.apps.studies.models import Study
from readerstudy.apps.studies.planned_analysis import planned_columns, planned_settings
from readerstudy.errors import InputError
from readerstudy.simulation.roe_metz import RoeMetz
from readerstudy.stats import Ratings, Settings, plan_power

# The lowest and highest reader variances of Roe and Metz (1997).
READER_VARIANCES = {"alike": 0.0055, "varied": 0.056}
# Enough that the simulated pilot's own noise hardly matters.
_PILOT_READERS, _PILOT_CASES = 100, 1000


def record_power(
    study: Study, pilot: Analysis | str, effect: float, auc: float, actor: User, reason: str = ""
) -> None:
    """pilot: an analysis, or a key of READER_VARIANCES. auc: the readers', for a simulated pilot."""
    protocol = study.protocol
    planned = planned_settings(protocol, planned_columns(study))
    if not planned.primary:
        raise InputError("Power is that of the primary comparison. Choose it first, under Analysis.")
    arms = set(study.arms.values_list("name", flat=True))
    groups = [who for who, modality in protocol.primary_sides() if modality in arms]
    if len(set(groups)) != 1:
        raise InputError("Power needs the same readers in two arms, or readers against a model.")
    readers, patients = (
        study.active_readers().filter(**{"group": groups[0]} if groups[0] else {}).count(),
        study.patient_count(),
    )
    if min(readers, patients) < 2:
        raise InputError(
            f"Power needs two readers and two patients, and the primary comparison has "
            f"{counted(readers, 'reader')} and {counted(patients, 'patient')}. Add more, or choose another."
        )
    if isinstance(pilot, str):
        ratings, settings = _simulated(READER_VARIANCES[pilot], auc, len(groups) == 1), Settings()
        source = (
            f"a simulation of {pilot} readers (Roe and Metz) with an AUC of {auc:g}, "
            "in which each patient has one case and half are significant"
        )
    else:
        ratings, settings = snapshots.by_case(snapshots.unpack(pilot.snapshot)), pilot.result.settings
        source = f"the {'simulated ' * ratings.simulated}pilot “{pilot_title(pilot)}”, with its mix of cases"
    settings = replace(
        settings, alpha=planned.alpha, fixed="none", alternative=planned.alternative, margin=planned.margin
    )
    plan = plan_power(ratings, effect, readers, patients, settings=settings, blocks=protocol.blocks)
    needed = next(size.patients for size in plan.sizes if size.readers == readers)
    statement = (
        f"{plan.power:.0%} to show {'non-inferiority' if planned.margin else 'the difference'} with "
        f"{counted(readers, 'reader')} and {counted(patients, 'patient')}, "
        f"if the true difference in AUC is {effect:g}. "
        f"{plan.target:.0%} {f'needs {needed:,} patients' if needed else 'needs more readers'}. "
        f"It is for the Obuchowski-Rockette test, with variances from {source}."
    )
    amend(study, actor, reason, power_statement=statement, power_size=protocol.size())


def pilot_title(pilot: Analysis) -> str:
    source = pilot.study or pilot.ratings_file
    assert source
    return source.title


def _simulated(reader_variance: float, auc: float, has_model: bool) -> Ratings:
    model = RoeMetz(_PILOT_CASES, reader_variance)
    separations = [
        optimize.brentq(lambda separation: model.true_auc(separation) - auc, 0, 10)
    ] * _PILOT_READERS
    arms = dict.fromkeys(["first"] if has_model else ["first", "second"], separations)
    return model.study(np.random.default_rng(0), arms, {"raw": auc} if has_model else {})
