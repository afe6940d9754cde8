"""A feature table on its own, for the zone-specific classifiers: no image is needed."""

from collections import Counter
from pathlib import Path

import cnn_service
from cnn_service.families import ZONE_CLASSIFIERS
from readerstudy.apps.cases.models import Patient
from readerstudy.apps.cases.services import pseudonymiser
from readerstudy.apps.predictions.inputs.subjects import NUMBER_MARK
from readerstudy.apps.predictions.lesions import Labelled, installation
from readerstudy.apps.truth.models import FindingTruth
from readerstudy.apps.truth.services import add_to
from readerstudy.errors import InputError
from readerstudy.tables.measures import MEASURES, NAME, MeasuresRow, read_measures


def read_lesions(path: Path, recipe: cnn_service.Recipe) -> list[cnn_service.Lesion]:
    return [lesion for lesion, _ in _read(path, recipe)]


def read_labelled(path: Path, grade_group: int, recipe: cnn_service.Recipe) -> Labelled:
    """Those with a known truth."""
    pairs = [(lesion, _truth(row).is_significant(grade_group)) for lesion, row in _read(path, recipe)]
    known = [(lesion, label) for lesion, label in pairs if label is not None]
    if not known:
        raise InputError(f"{NAME} gives no truth. Add a column named Gleason score, grade group or truth.")
    provenance = cnn_service.Provenance(grade_group, [path.name], installation=installation())
    return Labelled([lesion for lesion, _ in known], [label for _, label in known], provenance)


def _read(path: Path, recipe: cnn_service.Recipe) -> list[tuple[cnn_service.Lesion, MeasuresRow]]:
    if recipe.family != ZONE_CLASSIFIERS or recipe.takes_patches:
        raise InputError(
            f"{path.name} is a file, and only {ZONE_CLASSIFIERS} takes a feature table, when it was not made "
            "for single slices. Give this model a cohort or a folder."
        )
    rows = read_measures(path)
    names = Counter(row.lesion_id for row in rows)
    # Someone may call a patient of this installation by their pseudonym.
    by_pseudonym = dict(Patient.objects.values_list("pseudonym", "number_key"))
    pairs = []
    for row in rows:
        fault = row.row.error or ("" if row.zone else "it has no zone. Add a column named zone.")
        if fault or (row.lesion_id and names[row.lesion_id] > 1):
            raise InputError(f"{NAME}, row {row.row.number}: {fault or 'its lesion_id is used twice.'}")
        patient = row.row.hospital_number
        key = by_pseudonym.get(patient.upper()) or pseudonymiser().number_key(patient)
        lesion = cnn_service.Lesion(
            row.lesion_id or f"row {row.row.number}",
            key,
            [NUMBER_MARK + key],
            row.zone,
            measures=row.values,
            missing={name: f"a value of {name}" for name in MEASURES if name not in row.values},
            calls=row.calls,
        )
        pairs.append((lesion, row))
    return pairs


def _truth(row: MeasuresRow) -> FindingTruth:
    truth, said = FindingTruth(), row.row.statement
    try:
        add_to(truth, said.stated_significant, said.grade_group, "")
    except InputError:
        raise InputError(
            f"{NAME}, row {row.row.number}: its yes or no conflicts with its grade. Yes means pattern 4."
        ) from None
    return truth
