from bisect import bisect_right

from django.db import models

from readerstudy.apps.accounts.models import User
from readerstudy.apps.cases.models import Exam
from readerstudy.apps.jobs.models import Job
from readerstudy.apps.predictions.models import TrainedModel
from readerstudy.apps.studies.models.study import ModelReader, Study, StudyCase

# The FDA's guidance on computer-assisted detection devices advises four weeks or more.
DEFAULT_WASHOUT_DAYS = 28


class Protocol(models.Model):
    """What is decided before any case is read. Once the study opens, it changes only by an amendment."""

    class Design(models.TextChoices):
        SINGLE = "single", "Single arm"
        SEQUENTIAL = "sequential"
        CROSSOVER = "crossover"

    class MatchRule(models.TextChoices):
        MASK = "mask", "Inside the lesion's mask or, where it has none, within the distance"
        DISTANCE = "distance", "Within the distance of the lesion's position"

    study = models.OneToOneField(Study, on_delete=models.CASCADE, related_name="protocol")

    design = models.CharField(max_length=16, choices=Design, default=Design.SINGLE)
    # One block is a fully crossed study, and more make a split plot.
    blocks = models.PositiveSmallIntegerField(default=1)
    washout_days = models.PositiveSmallIntegerField(default=DEFAULT_WASHOUT_DAYS)
    # In each block.
    repeated_patients = models.PositiveSmallIntegerField(default=0)
    # Null sets no due dates.
    days_per_session = models.PositiveSmallIntegerField(null=True, blank=True, default=28)

    # The values of `truth.Basis` that count. Empty takes any truth, also one whose basis is not stated.
    truth_bases = models.JSONField(default=list, blank=True)
    match_rule = models.CharField(max_length=16, choices=MatchRule, default=MatchRule.MASK)
    match_distance_mm = models.FloatField(default=10)
    # The significant findings and the masks that marks are matched to. Fixed, since a cohort may gain more.
    lesion_ids = models.JSONField(default=list)
    mask_ids = models.JSONField(default=list)

    # [[who, modality], [who, modality]], for the first minus the second. `who` is a group, a model, or ""
    # for all readers. Estimates' names would not do: they change with what else is in the table.
    primary = models.JSONField(null=True, blank=True)
    alternative = models.CharField(max_length=16, default="two-sided")
    margin = models.FloatField(default=0)
    method = models.CharField(max_length=16, default="bootstrap")
    seed = models.PositiveIntegerField(default=0)
    # Empty takes the analysis's own.
    thresholds = models.JSONField(default=list, blank=True)
    # The power for the study's size, in words, with what it assumed.
    power_statement = models.TextField(blank=True)
    # What `size()` gave when that was worked out.
    power_size = models.JSONField(default=dict)

    # The aid, where readers score given findings.
    aid_model = models.ForeignKey(ModelReader, null=True, on_delete=models.SET_NULL, related_name="+")
    shows_saliency = models.BooleanField(default=False)
    # The aid, where readers find lesions themselves. Null takes the uploaded detection maps.
    detector = models.ForeignKey(TrainedModel, null=True, on_delete=models.PROTECT, related_name="+")
    # The lowest score of each category from 2 up, by the model's head or under "" for any head.
    cut_points = models.JSONField(default=dict)
    cut_points_source = models.TextField(blank=True)
    # Those that the cut-points were fitted on, who must stay out of the study.
    cut_points_patient_ids = models.JSONField(default=list)
    # The study that they are being fitted on. Null takes the clinical reports.
    cut_points_study = models.ForeignKey(Study, null=True, on_delete=models.SET_NULL, related_name="+")
    # It fits the cut-points of a draft, and prepares the aids once the study opens.
    aid_job = models.ForeignKey(Job, null=True, on_delete=models.PROTECT, related_name="+")

    @property
    def sessions(self) -> int:
        return 1 + (self.design == self.Design.CROSSOVER) + (self.repeated_patients > 0)

    @property
    def has_washout(self) -> bool:
        return self.design != self.Design.SINGLE or self.repeated_patients > 0

    @property
    def can_aid_any_case(self) -> bool:
        """Uploaded scores and maps cover the study's own cases alone."""
        return bool(self.detector_id or (self.aid_model and not self.aid_model.model.is_table))

    @property
    def is_aid_busy(self) -> bool:
        return bool(self.aid_job and self.aid_job.is_active)

    def size(self) -> dict[str, float | list[list[str]]]:
        """All of the study that its power depends on."""
        readers, patients = self.study.active_readers().count(), self.study.patient_count()
        sides = [list(side) for side in self.primary_sides()]
        return {
            "readers": readers,
            "patients": patients,
            "blocks": self.blocks,
            "margin": self.margin,
            "sides": sides,
        }

    def category(self, score: float, head: str) -> int:
        return 1 + bisect_right(self.cut_points.get(head, self.cut_points[""]), score)

    def primary_sides(self) -> list[tuple[str, str]]:
        """As chosen or, failing that, all readers in the second arm and in the first. Empty for none."""
        if self.primary:
            return [(who, modality) for who, modality in self.primary]
        arms = list(self.study.arms.all())
        return [("", arm.name) for arm in reversed(arms)] if len(arms) > 1 else []


class Amendment(models.Model):
    """A change to a study after it opened."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="amendments")
    at = models.DateTimeField(auto_now_add=True)
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    reason = models.CharField(max_length=500)
    # The items of the protocol that changed, as text by their labels. Both have the same labels.
    old = models.JSONField()
    new = models.JSONField()

    class Meta:
        ordering = ["id"]

    @property
    def changes(self) -> list[tuple[str, str, str]]:
        return [(label, self.old[label], self.new[label]) for label in sorted(self.new)]


class Overlay(models.Model):
    """A small volume of strengths from 0 to 255, to be drawn over the images."""

    # Columns, rows and slices. Null where there is no overlay.
    size = models.JSONField(null=True)
    affine = models.JSONField(null=True)
    # Deflated. In the database, so that erasing the patient takes it along.
    strengths = models.BinaryField(default=b"")

    class Meta:
        abstract = True


class DetectionMap(Overlay):
    """Someone's model's output for a whole exam, as it was uploaded for a study."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="detection_maps")
    exam = models.ForeignKey(Exam, on_delete=models.CASCADE, related_name="+")
    highest = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "exam"], name="map_once_an_exam")]


class Aid(Overlay):
    """What an aided arm shows of a case. It is written once, so every reader gets the same."""

    case = models.OneToOneField(StudyCase, on_delete=models.CASCADE, related_name="+")
    # The raw output, which readers are not sent.
    score = models.FloatField()
    category = models.PositiveSmallIntegerField()
