from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from readerstudy.apps.accounts.access import signed_in_user, staff_only
from readerstudy.apps.audit import trail
from readerstudy.apps.reading.forms import OptionsForm
from readerstudy.apps.reading.models import ReadingForm
from readerstudy.apps.studies.access import team_study
from readerstudy.apps.studies.models import Study


@staff_only
def reading_form(request: HttpRequest, slug: str) -> HttpResponse:
    study, user = team_study(request, slug), signed_in_user(request)
    form = OptionsForm(instance=ReadingForm.of(study))
    if request.method == "POST":
        if not user.is_coordinator:
            raise PermissionDenied
        with transaction.atomic():
            if not Study.objects.select_for_update().get(pk=study.pk).is_draft:
                messages.error(request, "The study has opened, so its reading form can no longer change.")
                return redirect("reading:form", slug)
            form = OptionsForm(request.POST, instance=ReadingForm.of(study))
            if form.is_valid():
                options = model_to_dict(form.save(), exclude=["id", "study"])
                trail.record("study.reading_form_set", study, user, **options)
                messages.success(request, "The reading form is saved.")
                return redirect("reading:form", slug)
    context = {"study": study, "form": form, "is_editable": user.is_coordinator and study.is_draft}
    return render(request, "reading/form.html", context)
