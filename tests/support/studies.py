"""A small study, made by the product's own services."""

import tempfile
from pathlib import Path

import numpy as np

from readerstudy.apps.accounts.models import STAFF_ROLES, User
from readerstudy.apps.accounts.services import create_account
from readerstudy.apps.cases.models import Finding
from readerstudy.apps.jobs import runner
from readerstudy.apps.jobs.models import Job
from readerstudy.apps.reading.answers import Answer, Lesion
from readerstudy.apps.reading.services import submit_reading
from readerstudy.apps.studies import services
from readerstudy.apps.studies.candidates import candidates, outcomes
from readerstudy.apps.studies.models import Study, StudyReader
from tests.support import exams
from tests.support.importing import cohort, import_images, import_table

PASSWORD = "a long enough password"


def account(username, *roles):
    return create_account(
        User(username=username, name=username, **dict.fromkeys(roles, True)), None, PASSWORD
    )


def admin():
    return User.objects.filter(username="admin").first() or account("admin", *STAFF_ROLES)


def filled_cohort(patients=6, name="cohort"):
    """Odd patients have a significant PZ finding, and even ones a PZ or TZ finding that is not."""
    numbers = [f"{name}{number}" for number in range(1, patients + 1)]
    with tempfile.TemporaryDirectory() as folder:
        import_images(
            exams.write([image for one in numbers for image in exams.exam(one)], Path(folder)),
            into=cohort(name),
        )
    lines = (f"{one},{exams.INSIDE},{'PZ' if n % 4 else 'TZ'},{n % 2}\n" for n, one in enumerate(numbers, 1))
    assert import_table("patient,position,zone,truth\n" + "".join(lines), cohort(name)) == []
    assert Finding.objects.filter(exam__cohort=cohort(name)).count() == patients
    return cohort(name)


def draft(title="Study", readers=2, source=None, owner=None, **fields):
    owner = owner or admin()
    study = services.create_study(Study(title=title, seed=1, **fields), [source or filled_cohort()], owner)
    services.set_cases(study, candidates(study), owner)
    for number in range(readers):
        add_reader(study, StudyReader.Group.values[number % 2])
    return study


def add_reader(study, group="experienced"):
    user = account(f"{study.slug}-reader{study.readers.count() + 1}")
    return services.add_reader(
        StudyReader(study=study, user=user, group=group, years_of_experience=3), admin()
    )


def opened(**options):
    study = draft(**options)
    services.open_study(study, admin())
    return study


def read_all(study):
    truth, rng = outcomes(study), np.random.default_rng(0)
    for reader in study.readers.all():
        for assignment in reader.assignments.filter(submitted_at=None):
            score = int(rng.integers(1, 5)) + truth[assignment.case.subject_id]
            submit_reading(assignment, Answer(lesions=(Lesion(zone="PZ", t2=score, dwi=score),)), active_s=30)
    return study


def run_jobs():
    """In this process, since a worker's cannot see a test's transaction."""
    for job in Job.objects.filter(status=Job.Status.QUEUED):
        runner.run(job.pk)


def downloaded(client, address):
    """The file at an address, whether it comes at once or from a job."""
    response = client.get(address)
    if "?download=" not in response.get("Location", ""):
        return response
    run_jobs()
    return client.get(response["Location"] + "&file")


def large_ratings():
    """A table whose downloads are too large to come at once."""
    rows = (f"R{r},m,{c},{c % 2},{(c * r) % 7 + c % 2}\n" for r in range(1, 6) for c in range(2_100))
    return "reader,modality,case,truth,score\n" + "".join(rows)
