from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from cnn_service.transfer import TRANSFERS
from readerstudy.apps.accounts.access import coordinators_only, signed_in_user
from readerstudy.apps.pages import download, refusal_shown, submitted
from readerstudy.apps.predictions import cards, services
from readerstudy.apps.predictions.forms import ComparisonForm
from readerstudy.apps.predictions.models import SiteComparison
from readerstudy.apps.predictions.notes import significance
from readerstudy.apps.predictions.sites import result_rows
from readerstudy.tables.writer import csv_bytes


@coordinators_only
def comparisons(request: HttpRequest) -> HttpResponse:
    form = ComparisonForm(submitted(request))
    if form.is_valid():
        requested, user = form.comparison(), signed_in_user(request)
        services.record_comparison(requested, form.cleaned_data["cohorts"], user)
        services.start(requested, user)
        return redirect("predictions:comparison", requested.pk)
    earlier = SiteComparison.objects.defer("result").select_related("job").prefetch_related("cohorts")
    rows = [(one, cards.kind(one.family, one.preset)) for one in earlier]
    return render(request, "predictions/comparisons.html", {"form": form, "rows": rows})


@coordinators_only
def comparison(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(SiteComparison, pk=pk)
    transfers = TRANSFERS.validate_python(found.result or [])
    zones = list(dict.fromkeys(matrix.zone for transfer in transfers for matrix in transfer.matrices))
    zone = next((one for one in zones if one == request.GET.get("zone")), next(iter(zones), ""))
    context = {
        "comparison": found,
        "kind": cards.kind(found.family, found.preset),
        "significance": significance(found.significant_grade_group),
        "zones": zones,
        "zone": zone,
        "results": [(one, matrix) for one in transfers for matrix in one.matrices if matrix.zone == zone],
        "notice": cards.SIMULATION_NOTICE if found.is_simulated else "",
    }
    return render(request, "predictions/comparison.html", context)


@coordinators_only
def figures(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(SiteComparison, pk=pk, result__isnull=False)
    return download(csv_bytes(result_rows(found)), f"sites-{pk}{'-simulated' * found.is_simulated}.csv")


@coordinators_only
@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    services.cancel(get_object_or_404(SiteComparison, pk=pk))
    return redirect("predictions:comparison", pk)


@coordinators_only
@require_POST
def resume(request: HttpRequest, pk: int) -> HttpResponse:
    services.start(get_object_or_404(SiteComparison, pk=pk), signed_in_user(request))
    return redirect("predictions:comparison", pk)


@coordinators_only
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    with refusal_shown(request):
        services.delete_comparison(get_object_or_404(SiteComparison, pk=pk), signed_in_user(request))
        return redirect("predictions:comparisons")
    return redirect("predictions:comparison", pk)
