"""What an exam lacks or leaves to be chosen, as it now stands."""

from collections import Counter
from collections.abc import Iterator

from readerstudy.apps.cases.models import Exam
from readerstudy.imaging.problems import Level, Problem
from readerstudy.imaging.roles import Role

_NEEDED = (Role.T2_AXIAL, Role.ADC, Role.DWI)
_ONE_EXPECTED = (Role.T2_AXIAL, Role.T2_SAGITTAL, Role.T2_CORONAL, Role.ADC, Role.KTRANS)


def missing_roles(exam: Exam) -> list[Role]:
    return [role for role in _NEEDED if role not in exam.preferred_series()]


def remarks(exam: Exam) -> Iterator[Problem]:
    pseudonym = exam.patient.pseudonym
    chosen = exam.preferred_series()
    if missing := [role.label for role in missing_roles(exam)]:
        consequence = "" if Role.T2_AXIAL in chosen else " No study can use it without an axial T2."
        yield Problem(
            Level.WARNING, f"The exam is missing a sequence: {', '.join(missing)}.{consequence}", pseudonym
        )
    elif not chosen.keys() & {Role.DCE, Role.KTRANS}:
        yield Problem(Level.NOTE, "The exam has no DCE or Ktrans, so it is biparametric.", pseudonym)
    counts = Counter(series.role for series in exam.series.all())
    for role in _ONE_EXPECTED:
        if counts[role] > 1 and (series := chosen.get(role)):
            which = "One" if series.number is None else f"Series {series.number}"
            message = f"It has {counts[role]} {role.label} series. {which} is the one in use."
            yield Problem(Level.NOTE, message, pseudonym)
