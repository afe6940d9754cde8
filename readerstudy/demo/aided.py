"""The demo's aided study: other simulated readers take the same lesions, alone and then with the CNN."""

from dataclasses import replace

import numpy as np
from django.db import transaction

from readerstudy import pirads
from readerstudy.apps.accounts.models import User
from readerstudy.apps.conduct.locking import lock_study
from readerstudy.apps.protocol import aid_choice, power
from readerstudy.apps.protocol.services import set_design
from readerstudy.apps.reading.answers import Answer, Lesion
from readerstudy.apps.reading.services import submit_reading
from readerstudy.apps.studies import scoring, services
from readerstudy.apps.studies.models import Aid, Protocol, Study, StudyReader
from readerstudy.demo import phantoms, studies

AIDED = "demo-aided"
# The chance that a reader who differs from the model moves one category towards it, right or wrong.
_TRUST = {StudyReader.Group.EXPERIENCED.value: 0.35, StudyReader.Group.INEXPERIENCED.value: 0.7}


@transaction.atomic
def opened_study(finished: Study, admin: User) -> Study:
    """It takes the model and the cases of the finished study, and prepares its aids in a job."""
    study = Study.objects.filter(slug=AIDED).first()
    if study is None:
        findings = [case.subject_id for case in finished.cases.all()]
        study = studies.new_study(
            AIDED, "Reading with the CNN's aid", finished.cohorts.get(), findings, admin
        )
        studies.add_simulated_readers(study, admin, first_number=len(studies.PANEL) + 1)
        set_design(study, admin, Protocol.Design.SEQUENTIAL)
        scoring.add_model(study, finished.model_readers.earliest("id").model, scoring.CNN, admin)
        with aid_choice.changing_aid(study, admin):
            aid_choice.choose_model(study, study.model_readers.get(), admin)
            aid_choice.type_cut_points(study, (0.2, 0.4, 0.6, 0.8), admin)
        power.record_power(study, "varied", effect=0.05, auc=0.75, actor=admin)
        services.open_study(study, admin)
    services.start_preparing_aids(study, admin)
    return Study.objects.get(pk=study.pk)


@transaction.atomic
def read_and_lock(study: Study, admin: User) -> None:
    lesions, rng = studies.study_lesions(study.cohorts.get()), np.random.default_rng(phantoms.SEED + 1)
    shown = dict(Aid.objects.filter(case__study=study).values_list("case", "category"))
    for reader, skill in studies.with_skills(study, rng):
        first_looks = {}
        for assignment in reader.assignments.select_related("arm", "case__exam"):
            case = assignment.case
            if not assignment.arm.is_aided:
                scored = first_looks[case] = studies.simulated_scores(lesions[case.subject_id], skill, rng)
            elif rng.random() < _TRUST[reader.group]:
                scored = _moved_towards(shown[case.pk], first_looks[case])
            else:
                scored = first_looks[case]
            seconds = rng.gamma(3, 4) if assignment.arm.is_aided else rng.gamma(6, 9)
            submit_reading(assignment, Answer(lesions=(scored,)), float(seconds))
    services.close_study(study, admin)
    lock_study(study, admin, studies.renew_password(admin))


def _moved_towards(category: int, lesion: Lesion) -> Lesion:
    own = pirads.category(lesion.zone or "", lesion.t2, lesion.dwi, lesion.dce)
    if own is None or own == category:
        return lesion
    return replace(
        lesion, overruled_category=own + (1 if category > own else -1), overrule_reason="The model"
    )
