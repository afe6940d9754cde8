from functools import cached_property
from typing import TYPE_CHECKING

from django.db import models
from django.db.models import Q
from django.urls import reverse

from readerstudy.apps.accounts.models import User
from readerstudy.apps.jobs.models import Job
from readerstudy.apps.studies.models import Study

if TYPE_CHECKING:
    from readerstudy import stats


class RatingsFile(models.Model):
    """Ratings from a study that was run elsewhere."""

    title = models.CharField(max_length=150)
    owner = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    snapshot = models.BinaryField()
    readers = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    @classmethod
    def visible_to(cls, user: User) -> models.QuerySet["RatingsFile"]:
        return cls.objects.filter(Q() if user.is_admin else Q(owner=user)).defer("snapshot")


class Analysis(models.Model):
    """One run of the statistics, with all that it takes to get the same numbers again."""

    study = models.ForeignKey(Study, null=True, on_delete=models.CASCADE, related_name="analyses")
    ratings_file = models.ForeignKey(
        RatingsFile, null=True, on_delete=models.CASCADE, related_name="analyses"
    )
    job = models.ForeignKey(Job, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    # Empty until it has run, where the study's protocol is to give them.
    settings = models.JSONField()
    # In a ratings file, the readers that are to be taken as algorithms.
    algorithms = models.JSONField(default=list)

    finished_at = models.DateTimeField(null=True)
    software_version = models.CharField(max_length=20, blank=True)
    snapshot = models.BinaryField(default=b"")
    snapshot_digest = models.CharField(max_length=64, blank=True)
    # Tells whether the study has had readings or models since.
    study_state = models.CharField(max_length=200, blank=True)
    simulation_notice = models.CharField(max_length=200, blank=True)
    notes = models.JSONField(default=list)
    is_free_response = models.BooleanField(default=False)
    is_exploratory = models.BooleanField(default=False)
    stored_result = models.JSONField(default=dict)
    # Where a study's readers mark lesions, the result by lesion, beside that by exam.
    stored_lesion_result = models.JSONField(null=True)

    class Meta:
        ordering = ["-id"]

    def get_absolute_url(self) -> str:
        if self.study:
            return reverse("analysis:results", args=[self.study.slug])
        return reverse("analysis:file", args=[self.ratings_file_id])

    @cached_property
    def result(self) -> "stats.Analysis | stats.FrocAnalysis":
        # Imported here because every command loads the models, and most need no statistics.
        from readerstudy import stats

        return (stats.FrocAnalysis if self.is_free_response else stats.Analysis).from_json(self.stored_result)

    @cached_property
    def lesion_result(self) -> "stats.FrocAnalysis | None":
        from readerstudy import stats

        return self.stored_lesion_result and stats.FrocAnalysis.from_json(self.stored_lesion_result)

    @classmethod
    def visible_to(cls, user: User) -> models.QuerySet["Analysis"]:
        mine = Q(study__in=Study.objects.visible_to(user)) | Q(ratings_file__in=RatingsFile.visible_to(user))
        return cls.objects.filter(mine).defer("snapshot", "stored_result")


class Unblinding(models.Model):
    """Someone's decision to see a study's accuracy while its reading is open."""

    MAX_REASON_LENGTH = 500

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="unblindings")
    # Null for a command.
    by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)
    reason = models.CharField(max_length=MAX_REASON_LENGTH)


class Figure(models.Model):
    analysis = models.ForeignKey(Analysis, on_delete=models.CASCADE, related_name="figures")
    name = models.SlugField()
    title = models.CharField(max_length=100)
    caption = models.TextField()
    svg = models.BinaryField()

    class Meta:
        ordering = ["id"]
