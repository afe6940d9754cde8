from typing import Any

from django import forms

from readerstudy.apps.accounts.models import User
from readerstudy.apps.cases.models import Cohort
from readerstudy.apps.studies.models import Study, StudyReader
from readerstudy.apps.truth.models import DEFAULT_SIGNIFICANT_GRADE_GROUP


def _cohorts(label: str, help_text: str = "") -> "forms.ModelMultipleChoiceField[Cohort]":
    return forms.ModelMultipleChoiceField(
        Cohort.objects.all(),
        label=label,
        help_text=help_text,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one cohort."},
    )


class StudyForm(forms.ModelForm):
    cohorts = _cohorts("Cohorts to draw cases from")
    significant_grade_group = forms.TypedChoiceField(
        label="Significant cancer",
        choices=[(1, "Any cancer"), *((group, f"Grade group {group} or more") for group in (2, 3, 4))],
        coerce=int,
        initial=DEFAULT_SIGNIFICANT_GRADE_GROUP,
        help_text="A truth given as yes or no is taken to mean grade group 2 or more.",
    )

    class Meta:
        model = Study
        fields = ["title", "cohorts", "task", "significant_grade_group", "instructions"]
        labels = {"task": "Readers' task", "instructions": "Instructions for readers (optional)"}
        widgets = {"task": forms.RadioSelect, "instructions": forms.Textarea({"rows": 3})}


class SampleForm(forms.Form):
    size = forms.IntegerField(label="Number of cases", min_value=2)


class ReaderForm(forms.ModelForm):
    name = forms.CharField(label="Name of a new reader", max_length=150, required=False)
    account = forms.ModelChoiceField(
        User.objects.none(), label="Or one with an account", required=False, empty_label=""
    )
    years_of_experience = forms.IntegerField(min_value=0, max_value=70)
    group = forms.ChoiceField(choices=StudyReader.Group.choices, widget=forms.RadioSelect)

    class Meta:
        model = StudyReader
        fields = ["name", "account", "years_of_experience", "group"]

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data, instance=StudyReader(study=study))
        simulated = StudyReader.objects.filter(is_simulated=True)
        free = User.objects.readers().exclude(pk__in=(study.readers.all() | simulated).values("user"))
        self.fields["account"].queryset = free  # type: ignore[attr-defined]
        if not free.exists():
            del self.fields["account"]
            self.fields["name"].label, self.fields["name"].required = "Name", True

    def clean(self) -> None:
        if "account" in self.fields and bool(self.cleaned_data.get("name")) == bool(
            self.cleaned_data.get("account")
        ):
            raise forms.ValidationError("Either type a new reader's name or choose an account.")


class TeamForm(forms.Form):
    member = forms.ModelChoiceField(User.objects.none(), label="Add a member of staff", empty_label=None)

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data)
        self.outsiders = User.objects.staff().exclude(pk__in=study.team.all())
        self.fields["member"].queryset = self.outsiders  # type: ignore[attr-defined]
