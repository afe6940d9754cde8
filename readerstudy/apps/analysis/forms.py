import re
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from django import forms

from readerstudy.apps.analysis.models import Analysis
from readerstudy.errors import InputError
from readerstudy.stats import Settings
from readerstudy.stats.settings import MAX_RESAMPLES, MIN_RESAMPLES
from readerstudy.tables.cells import parse_number

_MOST_NUMBERS = 10


class NumbersField(forms.CharField):
    """A few numbers with spaces between."""

    def prepare_value(self, value: Any) -> Any:
        return " ".join(f"{one:.12g}" for one in value) if isinstance(value, list | tuple) else value

    def clean(self, value: Any) -> tuple[float, ...]:
        parts = [part.strip(",") for part in re.findall(r"[^\s;]+", super().clean(self.prepare_value(value)))]
        numbers = [number for part in parts if (number := parse_number(part)) is not None]
        # 3,4 could be one number or two.
        if len(numbers) < len(parts) or any("," in part for part in parts):
            raise forms.ValidationError("Give numbers with spaces between, and a point for decimals: 0.5 3.")
        if len(parts) > _MOST_NUMBERS:
            raise forms.ValidationError(f"Give at most {_MOST_NUMBERS} numbers.")
        return tuple(numbers)


class SettingsForm(forms.Form):
    """Starts from the last analysis, whose estimates are the ones that can be named."""

    method = forms.ChoiceField(
        choices=[
            ("bootstrap", "Bootstrap over readers and patients"),
            ("or", "Obuchowski-Rockette"),
            ("ustat", "U-statistic, as in iMRMC"),
            ("ustat-mle", "U-statistic, never negative (MLE)"),
        ]
    )
    covariance = forms.ChoiceField(
        label="Covariance (Obuchowski-Rockette)",
        choices=[("jackknife", "Jackknife"), ("delong", "DeLong"), ("unbiased", "Unbiased")],
    )
    fixed = forms.ChoiceField(
        label="Generalise to",
        choices=[
            ("none", "Other readers and patients"),
            ("readers", "Other patients only"),
            ("cases", "Other readers only"),
        ],
    )
    resamples = forms.IntegerField(min_value=MIN_RESAMPLES, max_value=MAX_RESAMPLES)
    seed = forms.IntegerField(min_value=0)
    alpha = forms.FloatField(help_text="0.05 gives 95% intervals.")
    a = forms.ChoiceField(label="Primary comparison: A", required=False)
    b = forms.ChoiceField(label="minus B", required=False)
    alternative = forms.ChoiceField(
        label="Claim",
        choices=[
            ("two-sided", "A and B differ"),
            ("greater", "A is better, or not inferior"),
            ("less", "B is better, or not inferior"),
        ],
    )
    margin = forms.FloatField(label="Non-inferiority margin", help_text="0 tests for superiority.")
    thresholds = NumbersField(
        required=False, help_text="Scores from which a call is positive, with spaces between."
    )
    algorithms = forms.MultipleChoiceField(
        label="Readers that are algorithms", required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, data: Any, last: Analysis | None, readers: Sequence[str] = ()) -> None:
        settings = Settings.from_json(last.settings) if last else Settings()
        a, b = settings.primary or ("", "")
        own = {"a": a, "b": b, "algorithms": last.algorithms if last else []}
        super().__init__(data, initial=settings.to_json() | own)
        names = [estimate.name for estimate in last.result.estimates] if last else []
        for side in "ab":
            self._offer(side, names, [("", "Default")])
        self._offer("algorithms", readers, [])

    def _offer(self, name: str, values: Sequence[str], first: list[tuple[str, str]]) -> None:
        if values:
            self.fields[name].choices = first + [(value, value) for value in values]  # type: ignore[attr-defined]
        else:
            del self.fields[name]

    def clean_thresholds(self) -> tuple[float, ...] | None:
        return self.cleaned_data["thresholds"] or None

    def settings(self) -> Settings:
        given = self.cleaned_data
        a, b = given.get("a"), given.get("b")
        if bool(a) != bool(b) or (a and a == b):
            raise InputError("Choose two different sides for the primary comparison, or neither.")
        if given["margin"] and given["alternative"] == "two-sided":
            raise InputError("A margin goes with the claim that A or B is not inferior.")
        chosen = {field.name: given[field.name] for field in fields(Settings) if field.name in given}
        return Settings(**chosen, primary=(a, b) if a and b else None)


class RatingsFileForm(forms.Form):
    file = forms.FileField(
        label="Ratings",
        help_text="Long or wide CSV or XLSX, or an iMRMC, JAFROC or OR-DBM file. A long table has the "
        "columns reader, modality, case, truth and score, and may add patient, group and zone.",
    )
    lesions = forms.FileField(
        label="Table of lesions (optional)",
        required=False,
        help_text="Only where the ratings are a CSV of free-response marks.",
    )


class PlanForm(forms.Form):
    effect = forms.FloatField(label="True difference in AUC", initial=0.05)
    readers = forms.IntegerField(required=False, help_text="Empty for as many as in the pilot.")
    patients = forms.IntegerField(required=False, help_text="Likewise.")
    target = forms.FloatField(label="Target power", initial=0.8)
