"""Making cohorts, and a coordinator's corrections to an exam."""

from collections.abc import Sequence

from django.conf import settings
from django.db import transaction
from django.utils.text import slugify

from readerstudy.apps.accounts.models import User
from readerstudy.apps.audit import trail
from readerstudy.apps.cases.models import Cohort, Exam, Finding, KeyDigest, Series
from readerstudy.errors import InputError
from readerstudy.imaging.adc import in_common_unit
from readerstudy.imaging.preference import b_value_merit
from readerstudy.imaging.pseudonyms import Pseudonymiser
from readerstudy.imaging.roles import Role


def pseudonymiser() -> Pseudonymiser:
    return Pseudonymiser(settings.PSEUDONYM_KEY)


def require_known_key() -> None:
    """Under another key a known patient would pass for a new one, to tables and to models alike."""
    digest = pseudonymiser().key_digest()
    if KeyDigest.objects.get_or_create(pk=1, defaults={"digest": digest})[0].digest != digest:
        raise InputError(
            "This process has another pseudonym key than the one that the database was started with. "
            "Give every machine the same READERSTUDY_PSEUDONYM_KEY."
        )


def slug_of(name: str) -> str:
    if slug := slugify(name, allow_unicode=True):
        return slug
    raise InputError("The name needs at least one letter or digit.")


def cohort_named(name: str) -> Cohort:
    if cohort := Cohort.objects.filter(slug=slug_of(name)).first():
        return cohort
    known = ", ".join(Cohort.objects.values_list("slug", flat=True)) or "none"
    raise InputError(f"There is no cohort called {name}. The cohorts are: {known}.")


@transaction.atomic
def create_cohort(name: str, site: str, actor: User | None) -> Cohort:
    if max(len(name), len(site)) > Cohort.MAX_NAME_LENGTH:
        raise InputError(f"A name may have at most {Cohort.MAX_NAME_LENGTH} characters.")
    if Cohort.objects.filter(slug=slug_of(name)).exists():
        raise InputError("There is already a cohort of that name.")
    cohort = Cohort.objects.create(name=name, slug=slug_of(name), site=site)
    trail.record("cohort.created", cohort, actor)
    return cohort


def link_table(cohort: Cohort, hospital_numbers: Sequence[str], actor: User) -> list[tuple[str, str]]:
    """Each number with its pseudonym, which is empty where the cohort has no such patient."""
    known = dict(cohort.exams.values_list("patient__number_key", "patient__pseudonym"))
    trail.record("cohort.link_table_made", cohort, actor, numbers=len(hospital_numbers))
    return [(number, known.get(pseudonymiser().number_key(number), "")) for number in hospital_numbers]


def require_changeable(exam: Exam) -> None:
    if Exam.objects.select_for_update().get(pk=exam.pk).is_frozen:
        raise InputError("A study has opened with this exam, so it can no longer change.")


@transaction.atomic
def set_role(series: Series, role: Role, actor: User) -> None:
    require_changeable(series.exam)
    old_role = Role(series.role)
    if role is old_role:
        return
    series.role, series.is_preferred = role.value, False
    if role is Role.ADC:
        converted, _ = in_common_unit(series.volume())
        series.slope, series.intercept = converted.slope, converted.intercept
    series.save()
    for changed in {role, old_role} - {Role.OTHER}:
        rivals = list(series.exam.series.filter(role=changed.value))
        if rivals and not any(rival.is_preferred for rival in rivals):
            _prefer(max(rivals, key=lambda rival: b_value_merit(rival.b_value)))
    trail.record("series.role_set", series, actor, old=old_role.value, new=role.value)


@transaction.atomic
def choose_series(series: Series, actor: User) -> None:
    require_changeable(series.exam)
    if series.role == Role.OTHER:
        raise InputError("Give the series a role first.")
    _prefer(series)
    trail.record("series.chosen", series, actor)


@transaction.atomic
def set_exclusion(exam: Exam, exclusion: str, actor: User) -> None:
    """An empty `exclusion` takes the exam back in."""
    require_changeable(exam)
    trail.record("exam.exclusion_set", exam, actor, old=exam.exclusion, new=exclusion)
    exam.exclusion = exclusion
    exam.save(update_fields=["exclusion"])


@transaction.atomic
def remove_finding(finding: Finding, actor: User) -> None:
    require_changeable(finding.exam)
    trail.record("finding.removed", finding, actor)
    finding.delete()


def _prefer(series: Series) -> None:
    rivals = Series.objects.filter(exam_id=series.exam_id, role=series.role)
    rivals.update(is_preferred=False)
    rivals.filter(pk=series.pk).update(is_preferred=True)
