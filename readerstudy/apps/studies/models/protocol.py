from collections.abc import Sequence
from typing import cast

from django.db import models

from readerstudy.apps.accounts.models import User
from readerstudy.apps.jobs.models import Job
from readerstudy.apps.studies.models.study import ModelReader, Study, StudyCase
from readerstudy.stats.panels import RAW, Pair, find_panels
from readerstudy.stats.ratings import Column
from readerstudy.stats.settings import Alternative, Method, Settings

# The FDA's guidance on computer-assisted detection devices advises four weeks or more.
DEFAULT_WASHOUT_DAYS = 28
BINNED = "binned"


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

    # Null where the aid is uploaded detection maps.
    aid_model = models.ForeignKey(ModelReader, null=True, on_delete=models.SET_NULL, related_name="+")
    # The lowest score of categories 2 to 5, by the model's head or under "" for any head.
    cut_points = models.JSONField(default=dict)
    cut_points_source = models.TextField(blank=True)
    aid_job = models.ForeignKey(Job, null=True, on_delete=models.PROTECT, related_name="+")

    @property
    def has_washout(self) -> bool:
        return self.design != self.Design.SINGLE or self.repeated_patients > 0

    def planned_columns(self) -> list[Column]:
        """Those of the ratings table once every reading is in, without the simulated combinations."""
        study = self.study
        readers, arms = list(study.readers.all()), list(study.arms.all())
        humans = [Column(reader.label, arm.name, reader.group) for arm in arms for reader in readers]
        names = study.model_readers.values_list("name", flat=True)
        return humans + [Column(name, kind, algorithm=True) for name in names for kind in (RAW, BINNED)]

    def primary_sides(self) -> list[tuple[str, str]]:
        """As chosen or, failing that, all readers in the second arm and in the first. Empty for none."""
        if self.primary:
            return [(who, modality) for who, modality in self.primary]
        arms = list(self.study.arms.all())
        return [("", arm.name) for arm in reversed(arms)] if len(arms) > 1 else []

    def primary_among(self, columns: Sequence[Column]) -> Pair | None:
        """What a table with these columns calls the two sides. None if it lacks either."""
        names = {
            (panel.readers[0] if panel.algorithm else panel.group, panel.modality): panel.name
            for panel in find_panels(columns)
        }
        named = [names[side] for side in self.primary_sides() if side in names]
        return (named[0], named[1]) if len(named) == 2 else None

    def settings(self, columns: Sequence[Column] | None = None) -> Settings:
        """For a table with these columns. The hypothesis goes with the primary comparison, or not at all."""
        primary = self.primary_among(self.planned_columns() if columns is None else columns)
        return Settings(
            method=cast(Method, self.method),
            seed=self.seed,
            primary=primary,
            alternative=cast(Alternative, self.alternative) if primary else "two-sided",
            margin=self.margin if primary else 0.0,
            thresholds=tuple(self.thresholds) or None,
        )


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


class Aid(Overlay):
    """What an aided arm shows of a case. It is written once, so every reader gets the same."""

    case = models.OneToOneField(StudyCase, on_delete=models.CASCADE, related_name="+")
    # The raw output, which readers are not sent.
    score = models.FloatField()
    category = models.PositiveSmallIntegerField()
