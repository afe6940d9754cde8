from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from readerstudy.apps.accounts.access import coordinators_only, signed_in_user
from readerstudy.apps.cases.models import Patient
from readerstudy.apps.erasure.services import erase_patient, studies_with
from readerstudy.apps.studies.models import Assignment, Study


@coordinators_only
def erase(request: HttpRequest, pseudonym: str) -> HttpResponse:
    patient, actor = get_object_or_404(Patient, pseudonym=pseudonym), signed_in_user(request)
    studies = studies_with(patient)
    is_allowed = not studies.exclude(pk__in=Study.objects.visible_to(actor)).exists()
    if request.method == "POST" and is_allowed:
        if request.POST.get("pseudonym", "").strip().upper() == pseudonym:
            erase_patient(patient, actor)
            messages.success(request, "The patient is erased.")
            return redirect("intake:cohorts")
        messages.error(request, "That is not this patient's pseudonym. Nothing was erased.")
    context = {
        "patient": patient,
        "is_allowed": is_allowed,
        "studies": studies,
        "exam_count": patient.exams.count(),
        "reading_count": Assignment.objects.filter(
            case__exam__patient=patient, submitted_at__isnull=False
        ).count(),
    }
    return render(request, "erasure/erase.html", context)
