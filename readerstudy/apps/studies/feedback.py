"""The one way in which any truth reaches a reader."""

from typing import Any

from readerstudy.apps.studies.models import Assignment
from readerstudy.apps.truth.models import Exposure


def feedback_on(assignment: Assignment) -> dict[str, Any] | None:
    """Of a training case that has been submitted. It counts as having seen that patient's truth."""
    case = assignment.case
    if not (case.is_training and assignment.submitted_at):
        return None
    Exposure.objects.get_or_create(
        user_id=assignment.reader.user_id,
        patient_id=case.exam.patient_id,
        defaults={"place": "training feedback"},
    )
    return case.feedback
