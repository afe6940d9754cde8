from django.db import models

from readerstudy.apps.cases.models import Cohort, Finding
from readerstudy.apps.jobs.models import Job


class WithJob(models.Model):
    """Something that a job makes."""

    job = models.ForeignKey(Job, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    @property
    def is_busy(self) -> bool:
        return bool(self.job and self.job.is_active)


class TrainedModel(WithJob):
    """A source of scores. One that is trained here is a request until its `bundle` is set."""

    class Source(models.TextChoices):
        TRAINED = "trained", "Trained here"
        BUNDLE = "bundle", "Uploaded bundle"
        TABLE = "table", "Uploaded scores"

    MAX_NAME_LENGTH = 40

    name = models.CharField(max_length=MAX_NAME_LENGTH)
    source = models.CharField(max_length=16, choices=Source, default=Source.TRAINED)
    family = models.CharField(max_length=40, blank=True)
    preset = models.CharField(max_length=20, blank=True)
    sequence_set = models.CharField(max_length=20, default="all")
    cohorts = models.ManyToManyField(Cohort, related_name="+")
    seed = models.PositiveIntegerField(default=0)
    # Null where whoever uploaded the scores did not say.
    significant_grade_group = models.PositiveSmallIntegerField(null=True)
    # A folder in the storage.
    bundle = models.CharField(max_length=100, blank=True)
    # While it trains. Afterwards they are on the card.
    loss_curves = models.JSONField(default=list)
    is_simulated = models.BooleanField(default=False)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_table(self) -> bool:
        return self.source == self.Source.TABLE


class Score(models.Model):
    model = models.ForeignKey(TrainedModel, on_delete=models.CASCADE, related_name="+")
    finding = models.ForeignKey(Finding, on_delete=models.CASCADE, related_name="+")
    value = models.FloatField()
    head = models.CharField(max_length=16)
    # The fold that left this patient out. Null for a new patient, whom all folds score, and in a table.
    fold = models.PositiveSmallIntegerField(null=True)
    # The roles of the model's sequences that the finding lacks.
    gaps = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "finding"], name="score_once_a_model")]


class Saliency(WithJob):
    score = models.OneToOneField(Score, on_delete=models.CASCADE, related_name="+")
    # In the database, so that erasing the patient takes it along.
    png = models.BinaryField(default=b"")


class Trial(WithJob):
    """A test of a model on a cohort."""

    model = models.ForeignKey(TrainedModel, on_delete=models.CASCADE, related_name="trials")
    cohort = models.ForeignKey(Cohort, on_delete=models.CASCADE, related_name="+")
    result = models.JSONField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["model", "cohort"], name="trial_once_a_cohort")]


class SiteComparison(WithJob):
    cohorts = models.ManyToManyField(Cohort, related_name="+")
    family = models.CharField(max_length=40)
    preset = models.CharField(max_length=20, blank=True)
    sequence_sets = models.JSONField()
    significant_grade_group = models.PositiveSmallIntegerField()
    permutations = models.PositiveSmallIntegerField()
    seed = models.PositiveIntegerField()
    is_simulated = models.BooleanField(default=False)
    result = models.JSONField(null=True)

    class Meta:
        ordering = ["-id"]


class Checkpoint(models.Model):
    """What lets a job go on after a kill. A row is written whole, and every worker can reach it."""

    model = models.ForeignKey(TrainedModel, null=True, on_delete=models.CASCADE, related_name="checkpoints")
    comparison = models.ForeignKey(
        SiteComparison, null=True, on_delete=models.CASCADE, related_name="checkpoints"
    )
    name = models.CharField(max_length=150, db_index=True)
    content = models.BinaryField()
