"""A model as its card shows it."""

from dataclasses import dataclass

from django.core.files.storage import default_storage

from cnn_service import Manifest
from cnn_service.families import FAMILIES
from cnn_service.report import REPORT, REPORTS, Report
from cnn_service.sequences import inputs
from readerstudy.apps.predictions.bundles import manifest_of
from readerstudy.apps.predictions.curves import Chart, loss_chart
from readerstudy.apps.predictions.models import TrainedModel, Trial
from readerstudy.apps.predictions.notes import significance

SIMULATION_NOTICE = "Simulated data: the exams are phantoms, so these figures say nothing of real patients."


@dataclass(frozen=True)
class Shown:
    model: TrainedModel
    kind: str
    significance: str
    chart: Chart | None
    manifest: Manifest | None = None
    sequences: str = ""


def kind(family: str, preset: str) -> str:
    return f"{FAMILIES[family].title}, {preset}"


def shown(model: TrainedModel) -> Shown:
    found = significance(model.significant_grade_group) if model.significant_grade_group else ""
    if not model.bundle:
        title = model.get_source_display() if model.is_table else kind(model.family, model.preset)
        return Shown(model, title, found, loss_chart(model.loss_curves))
    manifest = manifest_of(model)
    recipe, chart = manifest.recipe, loss_chart(manifest.card.loss_curves)
    return Shown(model, kind(recipe.family, recipe.preset), found, chart, manifest, inputs(recipe))


def training_report(model: TrainedModel) -> Report | None:
    """A radiomics system has one where it was trained. It does not travel with the bundle."""
    name = f"{model.bundle}/{REPORT}"
    if not model.bundle or not default_storage.exists(name):
        return None
    with default_storage.open(name) as file:
        return REPORTS.validate_json(file.read())


def trial_report(trial: Trial) -> Report | None:
    return REPORTS.validate_python(trial.report) if trial.report else None
