from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.timezone import localtime

from cnn_service import bundle, transfer
from cnn_service.families import FAMILIES, PIXELWISE, SEQUENCE_SETS, SIMULATED_BIOPSY, ZONE_CLASSIFIERS
from readerstudy.apps.cases.models import Cohort
from readerstudy.apps.predictions.models import SiteComparison, TrainedModel
from readerstudy.apps.predictions.notes import significance
from readerstudy.apps.truth.models import DEFAULT_SIGNIFICANT_GRADE_GROUP

MAX_SEED = 2**31 - 1
RADIOMICS = (ZONE_CLASSIFIERS, SIMULATED_BIOPSY, PIXELWISE)
NETWORKS = tuple(name for name in FAMILIES if name not in RADIOMICS)


def _kinds(families: Iterable[str]) -> list[tuple[str, str]]:
    return [
        (f"{name} {preset}", f"{FAMILIES[name].title}, {note}")
        for name in families
        for preset, note in FAMILIES[name].preset_notes.items()
    ]


_KINDS = _kinds(FAMILIES)
_SEQUENCES = [(name, chosen.label) for name, chosen in SEQUENCE_SETS.items()]
_GRADE_GROUPS = [(group, significance(group).capitalize()) for group in (1, 2, 3, 4)]


def _cohorts(label: str, help_text: str) -> "forms.ModelMultipleChoiceField[Cohort]":
    return forms.ModelMultipleChoiceField(
        Cohort.objects.all(),
        label=label,
        help_text=help_text,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one cohort."},
    )


def _kind(initial: str) -> forms.TypedChoiceField:
    return forms.TypedChoiceField(label="Model", choices=_KINDS, initial=initial, coerce=str.split)


def _name(help_text: str = "") -> forms.CharField:
    return forms.CharField(max_length=TrainedModel.MAX_NAME_LENGTH, help_text=help_text)


class TrainingForm(forms.Form):
    cohorts = _cohorts("Train on", "Every finding or biopsy with a known truth in these.")
    kind = _kind(_KINDS[0][0])
    sequences = forms.ChoiceField(choices=_SEQUENCES)

    def __init__(self, *args: Any, families: Iterable[str] = FAMILIES, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["kind"].choices = _kinds(families)  # type: ignore[attr-defined]


class _Experiment(forms.Form):
    significant_grade_group = forms.TypedChoiceField(
        label="Significant cancer", choices=_GRADE_GROUPS, coerce=int, initial=DEFAULT_SIGNIFICANT_GRADE_GROUP
    )
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, initial=0)

    def chosen(self, *names: str) -> dict[str, Any]:
        family, preset = self.cleaned_data["kind"]
        given = {name: self.cleaned_data[name] for name in ("significant_grade_group", "seed", *names)}
        return {"family": family, "preset": preset, **given}


class NewModelForm(_Experiment, TrainingForm):
    name = _name()
    field_order = ["name"]

    def model(self) -> TrainedModel:
        return TrainedModel(sequence_set=self.cleaned_data["sequences"], **self.chosen("name"))


class ComparisonForm(_Experiment):
    cohorts = _cohorts("Cohorts", "Those of one hospital count as one site.")
    kind = _kind("resnet-50 frozen")
    sequence_sets = forms.MultipleChoiceField(
        label="Sequences, a matrix for each",
        choices=_SEQUENCES,
        initial=transfer.SEQUENCES,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one."},
    )
    permutations = forms.IntegerField(
        label="Label shuffles",
        min_value=0,
        max_value=transfer.MAX_PERMUTATIONS,
        initial=transfer.PERMUTATIONS,
        help_text="Each repeats every training: quick for ResNet-50, minutes for the CNN. 0 skips this.",
    )
    field_order = ["cohorts", "kind", "sequence_sets", "permutations"]

    def comparison(self) -> SiteComparison:
        return SiteComparison(**self.chosen("sequence_sets", "permutations"))


class _Upload(forms.Form):
    file: forms.FileField

    def path(self) -> Path:
        return Path(self.cleaned_data["file"].temporary_file_path())


class BundleForm(_Upload):
    name = _name()
    file = forms.FileField(
        label="Bundle",
        widget=forms.FileInput({"accept": ".zip"}),
        help_text=f"The zip from a model's page, of up to {bundle.MAX_BYTES // 10**6} MB. It runs no code.",
    )


class ScoreTableForm(_Upload):
    name = _name("What the results will call it.")
    file = forms.FileField(
        label="Scores",
        help_text="CSV or XLSX with a score, and the case or else the patient and the LPS position.",
    )
    significant_grade_group = forms.TypedChoiceField(
        label="It was trained to find",
        choices=[("", "Not known"), *_GRADE_GROUPS],
        coerce=int,
        empty_value=None,
        required=False,
    )


class _ModelChoice(forms.ModelChoiceField):
    def label_from_instance(self, model: TrainedModel) -> str:
        return (
            f"{model.name}, {localtime(model.created_at):%d %b %Y %H:%M}{', simulated' * model.is_simulated}"
        )


class ExistingModelForm(forms.Form):
    model = _ModelChoice(None, label="Trained model", empty_label=None)
    name = forms.CharField(
        label="Name in this study (optional)", max_length=TrainedModel.MAX_NAME_LENGTH, required=False
    )

    def __init__(self, *args: Any, models: QuerySet[TrainedModel], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["model"].queryset = models  # type: ignore[attr-defined]


class TrialForm(forms.Form):
    cohort = forms.ModelChoiceField(Cohort.objects.all(), label="Test on", empty_label=None)
