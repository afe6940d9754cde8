from typing import Any

from django import forms
from django.contrib.auth.forms import BaseUserCreationForm

from readerstudy.apps.accounts.models import STAFF_ROLES, User


class JoinForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["name", "username"]
        labels = {"name": "Your name"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["name"].disabled = self.instance.pk is not None
        self.fields["username"].disabled = self.instance.has_joined
        self.fields["password1"].help_text = "At least 10 characters."
        self.fields["password2"].label, self.fields["password2"].help_text = "Password again", ""


class StaffInvitationForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["name", *STAFF_ROLES]

    def clean(self) -> None:
        if not any(self.cleaned_data.get(role) for role in STAFF_ROLES):
            raise forms.ValidationError("Tick at least one role. Readers are invited from their study.")


class AccountForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["name", "email", "staff_account", *STAFF_ROLES, "is_active"]
        labels = {"staff_account": "The same person's staff account, if any"}
        help_texts = {
            "staff_account": "A reading of a patient whose truth it has seen is reported as a deviation."
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["staff_account"].queryset = User.objects.exclude(**dict.fromkeys(STAFF_ROLES, False))  # type: ignore[attr-defined]
        self.fields["staff_account"].empty_label = "None"  # type: ignore[attr-defined]
        for name in STAFF_ROLES if self.instance.is_reader else ("staff_account", "email"):
            del self.fields[name]
