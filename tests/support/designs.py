"""Studies of two arms, made by the product's own services."""

from datetime import timedelta

from django.db.models import F

from readerstudy.apps.protocol import aid_choice
from readerstudy.apps.protocol.services import set_design
from readerstudy.apps.reading.answers import Answer, Lesion
from readerstudy.apps.reading.services import submit_reading
from readerstudy.apps.studies import scoring, services
from readerstudy.apps.studies.models import Assignment
from tests.support import studies
from tests.support.studies import admin


def aided_draft(design="sequential", blocks=1, repeated_patients=0, **options):
    """The model scores case n as n.125, which is category n up to 5."""
    study = studies.draft(**options)
    set_design(study, admin(), design, blocks=blocks, repeated_patients=repeated_patients)
    table = "case,score\n" + "".join(f"{case.label},{case.number}.125\n" for case in study.cases.all())
    scoring.add_score_table(study, table.encode(), "Theirs", None, admin())
    with aid_choice.changing_aid(study, admin()):
        aid_choice.choose_model(study, study.model_readers.get(), admin())
        aid_choice.type_cut_points(study, [2, 3, 4, 5], admin())
    return study


def start(study):
    services.open_study(study, admin())
    studies.run_jobs()
    return study


def aided(*arguments, **options):
    return start(aided_draft(*arguments, **options))


def answer(category):
    return Answer((Lesion(zone="PZ", t2=category, dwi=category, dce=False),))


def read(assignments, category=3):
    for assignment in assignments:
        submit_reading(assignment, answer(category), 30)


def let_pass(days):
    earlier = timedelta(days=days)
    Assignment.objects.update(seen_at=F("seen_at") - earlier, submitted_at=F("submitted_at") - earlier)
