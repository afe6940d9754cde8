"""The demo's accounts and studies. Each step can be repeated, so a build that was interrupted carries on."""

import math
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from django.db import transaction

from readerstudy.apps.accounts.models import STAFF_ROLES, User
from readerstudy.apps.accounts.services import create_account
from readerstudy.apps.cases.models import Cohort, Finding
from readerstudy.apps.cases.services import create_cohort, pseudonymiser
from readerstudy.apps.intake import table_import
from readerstudy.apps.intake.staging import StagedTable
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.reading.answers import Answer, Lesion
from readerstudy.apps.reading.services import submit_reading
from readerstudy.apps.studies import services
from readerstudy.apps.studies.models import Study, StudyReader
from readerstudy.demo import phantoms
from readerstudy.errors import InputError
from readerstudy.simulation import readers
from readerstudy.simulation.cohort import PhantomLesion, write_findings

ADMIN, READER = "demo-admin", "demo-reader"
FINISHED, UNREAD = "demo", "demo-open"
_COHORT, _SITE = "Phantoms", "Simulated site"
PANEL = (
    *((StudyReader.Group.EXPERIENCED, readers.EXPERIENCED, years) for years in (11, 14, 18)),
    *((StudyReader.Group.INEXPERIENCED, readers.INEXPERIENCED, years) for years in (1, 3, 4)),
)


def accounts() -> tuple[User, User]:
    is_in_use = User.objects.exists() and not User.objects.filter(username=ADMIN).exists()
    if is_in_use:
        raise InputError(
            "This home is in use, and the demo would add an admin to it. Choose another READERSTUDY_HOME."
        )
    admin = User(username=ADMIN, name="Demo admin", **dict.fromkeys(STAFF_ROLES, True))
    wanted = (admin, User(username=READER, name="Demo reader"))
    first, second = (
        User.objects.filter(username=one.username).first() or create_account(one, None) for one in wanted
    )
    return first, second


def renew_password(user: User) -> str:
    password = secrets.token_urlsafe(9)
    user.set_password(password)
    user.save(update_fields=["password"])
    return password


def phantom_cohort(admin: User, progress: Progress) -> Cohort:
    cohort = Cohort.objects.filter(name=_COHORT, site=_SITE).first() or create_cohort(_COHORT, _SITE, admin)
    if not Finding.objects.filter(exam__cohort=cohort).exists():
        phantoms.import_exams(cohort.pk, progress)
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder, "findings.csv")
            write_findings([*phantoms.study_patients(), *phantoms.further_patients()], table)
            table_import.apply(cohort, StagedTable.read(table), "", admin)
    return cohort


@transaction.atomic
def finished_study(cohort: Cohort, admin: User) -> Study:
    if study := Study.objects.filter(slug=FINISHED).first():
        return study
    lesions = study_lesions(cohort)
    study = new_study(FINISHED, "Radiologists and a CNN on 32 lesions", cohort, list(lesions), admin)
    add_simulated_readers(study, admin, first_number=1)
    services.open_study(study, admin)
    rng = np.random.default_rng(phantoms.SEED)
    for reader, skill in with_skills(study, rng):
        for assignment in reader.assignments.select_related("case"):
            scored = simulated_scores(lesions[assignment.case.subject_id], skill, rng)
            submit_reading(assignment, Answer(lesions=(scored,)), active_s=float(rng.gamma(6, 9)))
    services.close_study(study, admin)
    return study


@transaction.atomic
def unread_study(cohort: Cohort, admin: User, reader: User) -> None:
    if not Study.objects.filter(slug=UNREAD).exists():
        study = new_study(UNREAD, "Read the phantoms yourself", cohort, list(study_lesions(cohort)), admin)
        group = StudyReader.Group.INEXPERIENCED
        services.add_reader(StudyReader(study=study, user=reader, group=group, years_of_experience=0), admin)
        services.open_study(study, admin)


def add_simulated_readers(study: Study, admin: User, first_number: int) -> None:
    for number, (group, _, years) in enumerate(PANEL, first_number):
        user = create_account(User(name=f"Simulated reader {number}", is_active=False), admin)
        reader = StudyReader(
            study=study, user=user, group=group, years_of_experience=years, is_simulated=True
        )
        services.add_reader(reader, admin)


def with_skills(study: Study, rng: np.random.Generator) -> Iterator[tuple[StudyReader, readers.Skill]]:
    for reader, (_, typical_skill, _) in zip(study.readers.all(), PANEL, strict=True):
        yield reader, typical_skill.varied(rng)


def simulated_scores(lesion: PhantomLesion, skill: readers.Skill, rng: np.random.Generator) -> Lesion:
    seen = readers.read_lesion(lesion.conspicuity, skill, rng)
    return Lesion(zone="PZ" if lesion.zone == "PZ" else "TZ", t2=seen.t2, dwi=seen.dwi, dce=seen.dce)


def new_study(slug: str, title: str, cohort: Cohort, finding_ids: Sequence[int], admin: User) -> Study:
    study = services.create_study(Study(slug=slug, title=title, seed=phantoms.SEED), [cohort], admin)
    services.set_cases(study, finding_ids, admin)
    return study


def study_lesions(cohort: Cohort) -> dict[int, PhantomLesion]:
    """By the id of the finding that each became."""
    lesions = {}
    for patient in phantoms.study_patients():
        number_key = pseudonymiser().number_key(patient.patient_id)
        for finding in Finding.objects.filter(exam__cohort=cohort, exam__patient__number_key=number_key):
            lesions[finding.pk] = min(
                patient.lesions, key=lambda one: math.dist(one.position_lps_mm, finding.position_lps_mm)
            )
    return lesions
