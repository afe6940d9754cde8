from django import forms

from readerstudy.apps.cases.models import Cohort


class TrainingForm(forms.Form):
    cohorts = forms.ModelMultipleChoiceField(
        Cohort.objects.all(), label="Train on", widget=forms.CheckboxSelectMultiple
    )
    preset = forms.ChoiceField(
        label="Size",
        choices=[("small", "Small: minutes on a CPU"), ("full", "Full, as published: days on a CPU")],
        initial="small",
        widget=forms.RadioSelect,
    )
