"""Power and sample size, with an analysis as the pilot."""

import base64

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from readerstudy.apps.accounts.access import staff_only
from readerstudy.apps.analysis import snapshots
from readerstudy.apps.analysis.forms import PlanForm
from readerstudy.apps.analysis.views.downloads import finished_analysis
from readerstudy.apps.pages import refusal_shown
from readerstudy.errors import InputError
from readerstudy.stats import Ratings, plan_power


@staff_only
def plan(request: HttpRequest, pk: int) -> HttpResponse:
    # Imported here because matplotlib would slow the start of every web server.
    from readerstudy.figures.power import power_curves

    analysis = finished_analysis(request, pk)
    form = PlanForm(request.GET or {name: field.initial for name, field in PlanForm.base_fields.items()})
    context = {"analysis": analysis, "form": form}
    if form.is_valid():
        with refusal_shown(request, form):
            pilot = snapshots.unpack(analysis.snapshot)
            if not isinstance(pilot, Ratings):
                raise InputError("Planning needs one score for each case, and these are free-response marks.")
            planned = plan_power(pilot, **form.cleaned_data, settings=analysis.result.settings)
            svg = power_curves(planned).svg(analysis.simulation_notice)
            context |= {"plan": planned, "figure": base64.b64encode(svg).decode()}
    return render(request, "analysis/plan.html", context)
