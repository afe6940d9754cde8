"""What must be said wherever a model's scores are shown."""

from collections.abc import Iterable, Iterator, Sequence

from django.db.models import Q

from cnn_service import Provenance
from cnn_service.families import SIMULATED_BIOPSY
from cnn_service.sequences import gap_note
from readerstudy.apps.cases.models import Exam
from readerstudy.apps.predictions.bundles import manifest_of
from readerstudy.apps.predictions.inputs.tracks import THROUGH_FINDINGS
from readerstudy.apps.predictions.lesions import installation
from readerstudy.apps.predictions.models import Score, TrainedModel
from readerstudy.imaging.roles import Role

UNVERIFIED = "independence unverified"


def significance(grade_group: int) -> str:
    return "any cancer" if grade_group == 1 else f"grade group {grade_group} or more"


def model_notes(model: TrainedModel, scores: Sequence[Score], grade_group: int) -> Iterator[str]:
    """grade_group: the lowest that counts as significant where these scores are used."""
    if model.is_table:
        yield (
            f"These are uploaded scores, with {UNVERIFIED}: there is no way to check that the model behind "
            "them was not trained on these patients."
        )
    elif model.bundle:
        card, new = manifest_of(model).card, [one for one in scores if one.fold is None]
        unmatched = Exam.objects.filter(
            Q(findings__in=[one.finding_id for one in new]) | Q(pk__in=[one.exam_id for one in new])
        )
        yield from independence_note(card.provenance, unmatched.values_list("cohort__site", flat=True))
        yield from card.notes
        if model.family == SIMULATED_BIOPSY:
            yield f"It takes the clinical report's PI-RADS, and no reader's. {THROUGH_FINDINGS}"
        yield from gap_note([[*map(Role, one.gaps)] for one in scores])
    if model.significant_grade_group not in (None, grade_group):
        yield (
            f"It was trained to find {significance(model.significant_grade_group or 0)}, but this study "
            f"counts {significance(grade_group)} as significant."
        )


def independence_note(provenance: Provenance, unmatched_sites: Iterable[str]) -> Iterator[str]:
    """unmatched_sites: of the patients whom the model did not recognise.

    Elsewhere only fingerprints recognise a patient, and the training site may hold their other exams.
    """
    if provenance.installation != installation() and not all(map(provenance.is_elsewhere, unmatched_sites)):
        yield (
            f"Some scores have their {UNVERIFIED}: the model was trained in another installation, at a site "
            "that may be this one. Images that it was trained on are recognised, but not a training patient "
            "who comes with other images."
        )
