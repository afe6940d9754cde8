import zlib

import numpy as np
from django.db import models

from readerstudy.apps.cases.models import Cohort, Exam, Finding, Series, StoredVolume
from readerstudy.apps.jobs.models import Job
from readerstudy.apps.truth.models import Track
from readerstudy.imaging.geometry import Grid, Volume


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
    # One of these two is set.
    finding = models.ForeignKey(Finding, null=True, on_delete=models.CASCADE, related_name="+")
    exam = models.ForeignKey(Exam, null=True, on_delete=models.CASCADE, related_name="+")
    value = models.FloatField()
    head = models.CharField(max_length=16)
    # The fold that left this patient out. Null for a new patient, whom all folds score, and in a table.
    fold = models.PositiveSmallIntegerField(null=True)
    # The roles of the model's sequences that the finding lacks.
    gaps = models.JSONField(default=list)
    # What else a radiomics system says of it, by name.
    variants = models.JSONField(default=dict)
    # A whole exam's local maxima, each as its LPS position and its score, highest first.
    marks = models.JSONField(default=list)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["model", "finding"], name="score_once_a_model"),
            models.UniqueConstraint(fields=["model", "exam"], name="exam_score_once_a_model"),
        ]

    @property
    def subject_id(self) -> int:
        return self.finding_id or self.exam_id or 0


class TrackScore(WithJob):
    """A simulated biopsy's probability, which is null until its job is done."""

    model = models.ForeignKey(TrainedModel, on_delete=models.CASCADE, related_name="+")
    track = models.ForeignKey(Track, on_delete=models.CASCADE, related_name="+")
    value = models.FloatField(null=True)
    # The report's PI-RADS that went into it.
    category = models.PositiveSmallIntegerField(null=True)
    fold = models.PositiveSmallIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "track"], name="track_score_once_a_model")]


class ExamMap(WithJob):
    """A probability map for staff to look at. A study keeps its own scores, so this may be made afresh."""

    LEVELS = 255

    model = models.ForeignKey(TrainedModel, on_delete=models.CASCADE, related_name="+")
    exam = models.ForeignKey(Exam, on_delete=models.CASCADE, related_name="+")
    # The highest mark's score. Null until the job is done.
    value = models.FloatField(null=True)
    marks = models.JSONField(default=list)
    fold = models.PositiveSmallIntegerField(null=True)
    size = models.JSONField(null=True)
    affine = models.JSONField(null=True)
    # Deflated levels. In the database, so that erasing the patient takes it along.
    content = models.BinaryField(default=b"")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "exam"], name="map_once_a_model")]

    def volume(self) -> Volume:
        columns, rows, slices = self.size or (0, 0, 0)
        levels = np.frombuffer(zlib.decompress(self.content), np.uint8).reshape(slices, rows, columns)
        return Volume(levels, Grid((columns, rows, slices), np.array(self.affine)), 1 / self.LEVELS)


class BiasField(StoredVolume):
    """N4's result for a T2 series, kept because it takes seconds."""

    series = models.OneToOneField(Series, on_delete=models.CASCADE, related_name="+")


class Saliency(WithJob):
    score = models.OneToOneField(Score, on_delete=models.CASCADE, related_name="+")
    # In the database, so that erasing the patient takes it along.
    png = models.BinaryField(default=b"")


class Trial(WithJob):
    """A test of a model on a cohort."""

    model = models.ForeignKey(TrainedModel, on_delete=models.CASCADE, related_name="trials")
    cohort = models.ForeignKey(Cohort, on_delete=models.CASCADE, related_name="+")
    result = models.JSONField(null=True)
    # A radiomics system's comparisons on this cohort.
    report = models.JSONField(null=True)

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
