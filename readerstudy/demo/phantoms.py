"""The demo's cohort, written as DICOM and taken through the real import."""

import multiprocessing
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import django
from django.conf import settings
from threadpoolctl import threadpool_limits

from readerstudy.apps.cases.models import Cohort
from readerstudy.apps.intake.images import ImageImport
from readerstudy.apps.jobs.progress import unwatched
from readerstudy.errors import InputError
from readerstudy.imaging.problems import Level
from readerstudy.imaging.sources import Source
from readerstudy.simulation import scanner
from readerstudy.simulation.cohort import PhantomPatient, mixed_lesions, plan_cohort
from readerstudy.simulation.exam_files import write_exam

SEED = 2022
# The paper's 32 lesions: for each zone, how many are significant and how many are not.
STUDY_LESIONS = {"PZ": (7, 7), "TZ": (5, 6), "AS": (4, 3)}
STUDY_PATIENTS, FURTHER_LESIONS, FURTHER_PATIENTS = 26, 128, 64
_MOST_PROCESSES = 4


def study_patients() -> list[PhantomPatient]:
    kinds = [(zone, count < yes) for zone, (yes, no) in STUDY_LESIONS.items() for count in range(yes + no)]
    return plan_cohort(kinds, STUDY_PATIENTS, SEED)


def further_patients() -> list[PhantomPatient]:
    return plan_cohort(
        mixed_lesions(FURTHER_LESIONS), FURTHER_PATIENTS, SEED, first_number=STUDY_PATIENTS + 1
    )


def import_exams(cohort_id: int, progress: Callable[[float, str], None]) -> None:
    scans = [(patient, scanner.FOR_READING) for patient in study_patients()]
    scans += [(patient, scanner.FOR_TRAINING) for patient in further_patients()]
    # A forked process would share this one's database connection.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(os.cpu_count() or 1, _MOST_PROCESSES), context, django.setup) as pool:
        for done, _ in enumerate(pool.map(partial(_scan_and_import, cohort_id), scans), 1):
            progress(done / len(scans), f"Making and importing phantom exam {done} of {len(scans)}")


def _scan_and_import(cohort_id: int, scan: tuple[PhantomPatient, scanner.Protocol]) -> None:
    patient, protocol = scan
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        source = Source(1, write_exam(patient, Path(folder), protocol), patient.patient_id)
        account = ImageImport(Cohort.objects.get(pk=cohort_id), None).run(
            [source], settings.QUARANTINE, unwatched
        )
    for problem in account.problems:
        if problem.level is Level.ERROR:
            raise InputError(f"A phantom exam was refused: {problem.message}")
