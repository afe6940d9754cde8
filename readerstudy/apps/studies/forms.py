from typing import Any

from django import forms

from readerstudy.apps.accounts.models import User
from readerstudy.apps.cases.models import Cohort
from readerstudy.apps.studies.models import Study, StudyCase, StudyReader
from readerstudy.apps.truth.models import DEFAULT_SIGNIFICANT_GRADE_GROUP


class StudyForm(forms.ModelForm):
    cohorts = forms.ModelMultipleChoiceField(
        Cohort.objects.all(),
        label="Cohorts to draw cases from",
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one cohort."},
    )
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


class DetailsForm(StudyForm):
    """The task and the meaning of significant stay, since cases and models are chosen by them."""

    significant_grade_group = None  # type: ignore[assignment]

    class Meta(StudyForm.Meta):
        fields = ["title", "cohorts", "instructions"]


class SampleForm(forms.Form):
    size = forms.IntegerField(label="Number of cases", min_value=2)


class AccountField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        """Two people may share a name."""
        return f"{obj.name} ({obj.username if obj.has_joined else 'not joined'})"


class ReaderForm(forms.ModelForm):
    name = forms.CharField(label="Name of a new reader", max_length=150, required=False)
    account = AccountField(
        User.objects.none(), label="Or one with an account", required=False, empty_label=""
    )
    years_of_experience = forms.IntegerField(min_value=0, max_value=70)
    group = forms.ChoiceField(choices=StudyReader.Group.choices, widget=forms.RadioSelect)
    email = forms.EmailField(label="Email, for reminders (optional)", required=False)
    staff_account = AccountField(
        User.objects.staff(),
        label="Also on the staff, as (optional)",
        required=False,
        empty_label="",
        help_text="Truth that they have seen there is then reported as a deviation.",
    )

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
        if self.cleaned_data.get("account") and any(map(self.cleaned_data.get, ("email", "staff_account"))):
            raise forms.ValidationError(
                "An email and a staff account are for a new reader. An admin changes them under People."
            )

    def new_account(self) -> User:
        return User(**{name: self.cleaned_data[name] for name in ("name", "email", "staff_account")})


class WithdrawalForm(forms.Form):
    reason = forms.CharField(max_length=500, help_text="The report prints it, so name nobody.")


class ReaderCorrectionForm(forms.Form):
    years_of_experience = ReaderForm.base_fields["years_of_experience"]
    group = ReaderForm.base_fields["group"]
    reason = WithdrawalForm.base_fields["reason"]


class LongSelect(forms.Select):
    template_name = "forms/long_select.html"


class TruthForm(forms.Form):
    case = forms.ModelChoiceField(StudyCase.objects.none(), empty_label="", widget=LongSelect)
    reason = forms.CharField(max_length=500, help_text="The report prints it, so name nobody.")

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data)
        self.fields["case"].queryset = study.cases.all()  # type: ignore[attr-defined]


class TeamForm(forms.Form):
    member = AccountField(User.objects.none(), label="Add a member of staff", empty_label=None)

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data)
        self.outsiders = User.objects.staff().exclude(pk__in=study.team.all())
        self.fields["member"].queryset = self.outsiders  # type: ignore[attr-defined]
