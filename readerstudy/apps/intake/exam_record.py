"""One exam's findings, truth and clinical values in memory, so that rows can be tried before any is saved."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Prefetch, QuerySet

from readerstudy.apps.bulk import update_rows
from readerstudy.apps.cases.models import Exam, Finding, Series
from readerstudy.apps.truth import services as truth
from readerstudy.apps.truth.models import ExamTruth, FindingTruth, ReportedCategory, Truth
from readerstudy.errors import InputError
from readerstudy.imaging.roles import Role
from readerstudy.tables.findings import CLINICAL, Statement

# Tables round the same position differently.
SAME_FINDING_MM = 0.5
MAX_FINDINGS = 100
_AXIAL = (Role.ADC, Role.DWI, Role.KTRANS, Role.DCE)


@dataclass
class ExamRecord:
    exam: Exam
    whole: ExamTruth
    findings: list[FindingTruth]
    """Each with its finding. One whose truth is unknown is saved without it."""
    categories: dict[int, int]
    """The clinical report's, by the finding's number."""
    given_clinical: dict[str, float] = field(default_factory=dict)

    def outside_t2_mm(self, position_lps_mm: Sequence[float]) -> float:
        t2 = self.exam.preferred_series().get(Role.T2_AXIAL)
        if t2 is None:
            raise InputError("the exam has no axial T2 to place a finding in. Import that first.")
        return t2.grid.distance_outside_mm(position_lps_mm)

    def uncovered_by(self, position_lps_mm: Sequence[float]) -> list[Role]:
        chosen = self.exam.preferred_series()
        return [
            role
            for role in _AXIAL
            if role in chosen and chosen[role].grid.distance_outside_mm(position_lps_mm)
        ]

    def take(self, statement: Statement, default_basis: str) -> str:
        """Returns what the statement adds, if anything."""
        count = len(self.findings)
        subject = (
            self._finding_at(statement.position_lps_mm, statement.zone)
            if statement.position_lps_mm
            else self.whole
        )
        before = (subject.stated_significant, subject.grade_group, subject.basis)
        basis = statement.basis or subject.basis or default_basis
        truth.add_to(subject, statement.stated_significant, statement.grade_group, basis)
        truth.require_consistent(self.whole, self.findings)
        additions = {
            "finding": len(self.findings) > count,
            "truth": before != (subject.stated_significant, subject.grade_group, subject.basis),
            "reported category": self._take_category(subject, statement.reported_category),
            "clinical values": self._take_clinical(statement.clinical),
        }
        return ", ".join(name for name, is_added in additions.items() if is_added)

    def _finding_at(self, position_lps_mm: Sequence[float], zone: str) -> FindingTruth:
        for known in self.findings:
            if math.dist(known.finding.position_lps_mm, position_lps_mm) < SAME_FINDING_MM:
                if zone not in ("", known.finding.zone):
                    raise InputError(
                        f"an earlier row or import puts this finding in the {known.finding.zone}."
                    )
                return known
        if not zone:
            raise InputError("a new finding needs a zone.")
        if len(self.findings) >= MAX_FINDINGS:
            raise InputError(f"the exam would have more than the limit of {MAX_FINDINGS} findings.")
        number = max((known.finding.number for known in self.findings), default=0) + 1
        finding = Finding(exam=self.exam, number=number, position_lps_mm=list(position_lps_mm), zone=zone)
        self.findings.append(FindingTruth(finding=finding))
        return self.findings[-1]

    def _take_category(self, subject: Truth, category: int | None) -> bool:
        if category is None or not isinstance(subject, FindingTruth):
            return False
        is_new = subject.finding.number not in self.categories
        if self.categories.setdefault(subject.finding.number, category) != category:
            raise InputError("its PI-RADS category conflicts with an earlier row or import.")
        return is_new

    def _take_clinical(self, clinical: dict[str, float]) -> bool:
        for name, value in clinical.items():
            if self.given_clinical.setdefault(name, value) != value:
                raise InputError(f"its {CLINICAL[name][0]} differs from an earlier row's for the same exam.")
        # Readers may be shown these, so they stand still once a study has opened.
        changes = {name: value for name, value in clinical.items() if getattr(self.exam, name) != value}
        for name, value in () if self.exam.is_frozen else changes.items():
            setattr(self.exam, name, value)
        return bool(changes) and not self.exam.is_frozen


def load_records(exams: QuerySet[Exam]) -> dict[str, list[ExamRecord]]:
    """By the patient's number key."""
    of_findings, of_exams = truth.finding_truths(exams), truth.exam_truths(exams)
    preferred = Prefetch(
        "series", Series.objects.filter(is_preferred=True).defer("slice_lengths", "attributes")
    )
    reported = truth.reported_categories(exams)
    records = defaultdict(list)
    listed = exams.select_related("patient").prefetch_related(Prefetch("findings", to_attr="own"), preferred)
    for exam in listed:
        findings = []
        for finding in exam.own:
            findings.append(of_findings.get(finding.pk) or FindingTruth())
            findings[-1].finding = finding
        categories = {one.number: reported[one.pk] for one in exam.own if one.pk in reported}
        whole = of_exams.get(exam.pk) or ExamTruth(exam=exam)
        records[exam.patient.number_key].append(ExamRecord(exam, whole, findings, categories))
    return records


def save_records(records: Sequence[ExamRecord]) -> None:
    finding_truths = [one for record in records for one in record.findings]
    Finding.objects.bulk_create(one.finding for one in finding_truths if one.finding.pk is None)
    categories = (
        ReportedCategory(finding=one.finding, category=record.categories[one.finding.number])
        for record in records
        for one in record.findings
        if one.finding.number in record.categories
    )
    ReportedCategory.objects.bulk_create(categories, ignore_conflicts=True)
    for model, truths in ((FindingTruth, finding_truths), (ExamTruth, [record.whole for record in records])):
        known = [one for one in truths if one.is_known]
        model.objects.filter(pk__in=[one.pk for one in known if one.pk]).delete()
        model.objects.bulk_create(known)  # type: ignore[arg-type]
    update_rows(Exam, [record.exam for record in records if record.given_clinical], list(CLINICAL))
