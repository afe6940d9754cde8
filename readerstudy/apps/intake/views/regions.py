from django import forms
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from readerstudy.apps.accounts.access import coordinators_only, signed_in_user
from readerstudy.apps.cases.models import Cohort
from readerstudy.apps.intake import region_tables, uploads
from readerstudy.apps.intake.models import Upload
from readerstudy.apps.pages import refusal_shown, submitted
from readerstudy.apps.truth.models import ReadyMeasures, Track
from readerstudy.tables.measures import MEASURES

# Some 400 rows.
BYTES_AT_ONCE = 30_000


class RegionTableForm(forms.Form):
    kind = forms.ChoiceField(
        label="It holds",
        choices=[("tracks", "Biopsy tracks or points"), ("measures", "Ready features of findings")],
    )
    table = forms.FileField(help_text="CSV or XLSX. The file and its hospital numbers are not kept.")


@coordinators_only
def tables(request: HttpRequest, slug: str) -> HttpResponse:
    cohort, plan = get_object_or_404(Cohort, slug=slug), None
    form = RegionTableForm(submitted(request), request.FILES or None)
    if form.is_valid():
        kind, table, user = form.cleaned_data["kind"], form.cleaned_data["table"], signed_in_user(request)
        if table.size > BYTES_AT_ONCE:
            upload = Upload(cohort=cohort, created_by=user)
            uploads.request_region_table(upload, kind, table)
            return redirect("intake:upload", slug, upload.pk)
        with refusal_shown(request, form):
            plan = region_tables.add_sent(cohort, kind, table.read(), user)
    counts = Track.objects.filter(exam__cohort=cohort).aggregate(
        tracks=Count("pk", filter=Q(end_lps_mm__isnull=False)),
        points=Count("pk", filter=Q(end_lps_mm__isnull=True)),
    )
    context = {
        "cohort": cohort,
        "form": form,
        "plan": plan,
        "problems": list(plan.problems()) if plan else [],
        "counts": counts,
        "measured": ReadyMeasures.objects.filter(finding__exam__cohort=cohort).count(),
        "measures": list(MEASURES),
    }
    return render(request, "intake/region_tables.html", context)
