"""A model as its card shows it."""

from dataclasses import dataclass

from cnn_service import Manifest
from cnn_service.families import FAMILIES
from cnn_service.sequences import labels
from readerstudy.apps.predictions.bundles import manifest_of
from readerstudy.apps.predictions.curves import Chart, loss_chart
from readerstudy.apps.predictions.models import TrainedModel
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
    return Shown(model, kind(recipe.family, recipe.preset), found, chart, manifest, labels(recipe.sequences))
