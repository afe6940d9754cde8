from django.db import models

from readerstudy.apps.accounts.models import User
from readerstudy.apps.cases.models import Exam, Finding, Patient, StoredVolume, Zone

DEFAULT_SIGNIFICANT_GRADE_GROUP = 2


class Basis(models.TextChoices):
    """From the strongest."""

    PROSTATECTOMY = "prostatectomy"
    BIOPSY = "biopsy"
    FOLLOW_UP = "follow-up", "Follow-up"
    PRESUMED = "presumed"


class Truth(models.Model):
    # The source's own yes or no, which a grade group overrides.
    stated_significant = models.BooleanField(null=True)
    # ISUP 1 to 5, or 0 for benign tissue.
    grade_group = models.PositiveSmallIntegerField(null=True)
    basis = models.CharField(max_length=16, choices=Basis, blank=True)

    class Meta:
        abstract = True

    @property
    def is_known(self) -> bool:
        return self.stated_significant is not None or self.grade_group is not None

    @property
    def label(self) -> str:
        if self.grade_group is not None:
            return f"Grade group {self.grade_group}" if self.grade_group else "Benign"
        return {True: "Significant", False: "Not significant", None: "Unknown"}[self.stated_significant]

    def is_significant(self, from_grade_group: int = DEFAULT_SIGNIFICANT_GRADE_GROUP) -> bool | None:
        """None where it is not known."""
        if self.grade_group is not None:
            return self.grade_group >= from_grade_group
        # A bare yes or no speaks of the usual threshold, and settles another in one direction only.
        if self.stated_significant:
            return True if from_grade_group <= DEFAULT_SIGNIFICANT_GRADE_GROUP else None
        return self.stated_significant if from_grade_group >= DEFAULT_SIGNIFICANT_GRADE_GROUP else None


class FindingTruth(Truth):
    finding = models.OneToOneField(Finding, on_delete=models.CASCADE, related_name="+")


class ReportedCategory(models.Model):
    """The PI-RADS category in the clinical report. It decided who had a biopsy, so it betrays the outcome."""

    finding = models.OneToOneField(Finding, on_delete=models.CASCADE, related_name="+")
    category = models.PositiveSmallIntegerField()


class Exposure(models.Model):
    """The first time that someone was shown a patient's truth."""

    user = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    patient = models.ForeignKey(Patient, on_delete=models.CASCADE, related_name="+")
    at = models.DateTimeField(auto_now_add=True)
    # The name of the page or download.
    place = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "patient"], name="exposure_once_a_patient")]


class ExamTruth(Truth):
    """The outcome for the whole gland, which needs no finding."""

    exam = models.OneToOneField(Exam, on_delete=models.CASCADE, related_name="+")


class LesionMask(StoredVolume):
    exam = models.ForeignKey(Exam, on_delete=models.CASCADE, related_name="+")


class DrawnOutline(models.Model):
    """An outline drawn on the axial T2. It takes the place of imported masks of the same thing."""

    exam = models.ForeignKey(Exam, on_delete=models.CASCADE, related_name="+")
    # A MaskKind.
    kind = models.CharField(max_length=16)
    # For a lesion alone.
    finding = models.ForeignKey(Finding, null=True, on_delete=models.CASCADE, related_name="+")
    # 1 for the first drawing, and more for the same thing drawn again.
    repeat = models.PositiveSmallIntegerField(default=1)
    # Each a list of LPS positions on one slice.
    polygons = models.JSONField()

    class Meta:
        ordering = ["kind", "finding_id", "repeat"]


class Track(Truth):
    """A biopsy needle's track or, with no end, a biopsy point. One without truth is a simulated biopsy."""

    exam = models.ForeignKey(Exam, on_delete=models.CASCADE, related_name="+")
    number = models.PositiveSmallIntegerField()
    start_lps_mm = models.JSONField()
    end_lps_mm = models.JSONField(null=True)
    # The same track traced again, each time as [start, end].
    repeats = models.JSONField(default=list)
    zone = models.CharField(max_length=2, choices=Zone, blank=True)
    # The clinical report's PI-RADS category of what it passes through.
    reported_category = models.PositiveSmallIntegerField(null=True)

    class Meta:
        ordering = ["exam_id", "number"]
        constraints = [models.UniqueConstraint(fields=["exam", "number"], name="track_number_once")]

    @property
    def points_lps_mm(self) -> list[list[float]]:
        return [self.start_lps_mm, self.end_lps_mm] if self.end_lps_mm else [self.start_lps_mm]


class ReadyMeasures(models.Model):
    """A finding's row of a feature table, which takes the place of what its outline would give."""

    finding = models.OneToOneField(Finding, on_delete=models.CASCADE, related_name="+")
    # By the names in tables.measures.
    values = models.JSONField()
    # Each radiologist's yes or no on Gleason pattern 4, in the order of the columns. Null where none.
    calls = models.JSONField(default=list)
