"""Which patient and which exam of a cohort newly read images belong to."""

from readerstudy.apps.cases.models import Cohort, Exam, Patient
from readerstudy.apps.cases.services import pseudonymiser
from readerstudy.errors import InputError
from readerstudy.imaging.geometry import Grid
from readerstudy.imaging.incoming import IncomingExam, fingerprint
from readerstudy.imaging.pseudonyms import pseudonym
from readerstudy.imaging.roles import Role


def patient_for(cohort: Cohort, incoming: IncomingExam) -> Patient:
    """Not yet saved, if new."""
    site_key = pseudonymiser().site_key(cohort.site) or incoming.site_key
    key = pseudonymiser().patient_key(site_key, incoming.number_key)
    namesake = Patient.objects.filter(exams__cohort=cohort, number_key=incoming.number_key).first()
    if namesake and site_key and namesake.key != key:
        raise InputError(
            "The cohort has a patient with this number whose header names another hospital. Import each "
            "hospital into its own cohort or, if they are one, into a cohort that names its site."
        )
    known = namesake or Patient.objects.filter(key=key).first()
    return known or Patient(key=key, number_key=incoming.number_key, pseudonym=pseudonym(key))


def exam_for(cohort: Cohort, patient: Patient, incoming: IncomingExam) -> Exam:
    """Not yet saved, if new."""
    exams = list(cohort.exams.filter(patient__key=patient.key).prefetch_related("series"))
    same = [exam for exam in exams if exam.uid == incoming.uid]
    if incoming.uid is None and exams:
        grids = [one.volume.grid for one in incoming.series] + [one.volume.grid for one in incoming.masks]
        same = [exam for exam in exams if all(overlaps(grid, exam) for grid in grids)]
        if len(same) > 1:
            same = [exam for exam in same if any(is_on_a_grid_of(grid, exam) for grid in grids)] or same
        if len(same) != 1:
            cause = "fit more than one of the patient's exams" if same else "lie outside the patient's exam"
            raise InputError(f"The NIfTI or MetaImage files {cause}, so they were not imported.")
    if exams and not same:
        # A PACS that anonymises gives the same exam new UIDs at each export.
        pixels = {fingerprint(one.volume) for one in incoming.series if one.role is Role.T2_AXIAL}
        same = [exam for exam in exams if any(one.fingerprint in pixels for one in exam.series.all())]
    if same:
        return same[0]
    roles = {series.role for series in incoming.series}
    if not roles:
        raise InputError(
            "It has no MR volume." if not incoming.masks else "The cohort has no exam for these masks."
        )
    if incoming.uid is None and Role.T2_AXIAL not in roles:
        raise InputError(
            "The file is named for a patient who has no exam in this cohort. Import the exam first."
        )
    return Exam(
        cohort=cohort,
        patient=patient,
        uid=incoming.uid or pseudonymiser().uid(patient.key),
        shifted_date=incoming.shifted_date,
        age_years=incoming.age_years,
        is_simulated=incoming.is_simulated,
    )


def overlaps(grid: Grid, exam: Exam) -> bool:
    return any(grids_overlap(grid, series.grid) for series in exam.series.all())


def is_on_a_grid_of(grid: Grid, exam: Exam) -> bool:
    return any(grid.lies_on(series.grid) for series in exam.series.all())


def grids_overlap(a: Grid, b: Grid) -> bool:
    return not (a.distance_outside_mm(b.centre_lps_mm) and b.distance_outside_mm(a.centre_lps_mm))
