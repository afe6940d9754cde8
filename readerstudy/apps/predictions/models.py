from django.db import models

from readerstudy.apps.cases.models import Cohort, Finding


class TrainedModel(models.Model):
    """A request to train and, once `bundle` is set, its result."""

    family = models.CharField(max_length=40, default="zonal-cnn")
    preset = models.CharField(max_length=20, default="small")
    cohorts = models.ManyToManyField(Cohort, related_name="+")
    seed = models.PositiveIntegerField()
    significant_grade_group = models.PositiveSmallIntegerField()
    # A folder in the storage.
    bundle = models.CharField(max_length=100, blank=True)
    card = models.JSONField(default=dict)
    is_simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)


class Score(models.Model):
    model = models.ForeignKey(TrainedModel, on_delete=models.CASCADE, related_name="+")
    finding = models.ForeignKey(Finding, on_delete=models.CASCADE, related_name="+")
    value = models.FloatField()
    head = models.CharField(max_length=16)
    # The fold that left this patient out, or null for a new patient, whom all folds score together.
    fold = models.PositiveSmallIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "finding"], name="score_once_a_model")]
