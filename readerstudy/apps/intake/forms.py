from django import forms

from readerstudy.apps.cases.models import Cohort, Exclusion
from readerstudy.apps.truth.models import Basis
from readerstudy.imaging.roles import Role


class CohortForm(forms.Form):
    name = forms.CharField(max_length=Cohort.MAX_NAME_LENGTH)
    site = forms.CharField(
        label="Hospital",
        max_length=Cohort.MAX_NAME_LENGTH,
        widget=forms.TextInput({"list": "sites"}),
        help_text="Cohorts from one hospital recognise each other's patients, so always spell it alike.",
    )


class BasisForm(forms.Form):
    basis = forms.ChoiceField(
        label="Basis of the truth, where the table gives none",
        choices=[("", "Not stated"), *Basis.choices],
        required=False,
    )


class ExclusionForm(forms.Form):
    exclusion = forms.ChoiceField(
        label="Use in studies and training",
        choices=[
            ("", "Included"),
            *((value, f"Excluded: {label.lower()}") for value, label in Exclusion.choices),
        ],
        required=False,
    )


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=[(role.value, role.label) for role in Role], coerce=Role)


class LinkTableForm(forms.Form):
    numbers = forms.CharField(
        label="Hospital numbers, one a line",
        widget=forms.Textarea({"rows": 4, "autocomplete": "off", "spellcheck": "false"}),
        help_text="You get each one's pseudonym. The numbers are not stored.",
    )
