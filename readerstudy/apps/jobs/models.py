import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone


class Job(models.Model):
    """The record of one piece of long work. The broker only carries its id, and may lose or repeat that."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    kind = models.CharField(max_length=64)
    subject_id = models.BigIntegerField()
    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED, db_index=True)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    cancel_requested = models.BooleanField(default=False)
    # Past this, the sweep takes the message or the worker for lost.
    lease_ends_at = models.DateTimeField(default=timezone.now)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    @property
    def is_active(self) -> bool:
        return self.status in (self.Status.QUEUED, self.Status.RUNNING)

    @property
    def is_done(self) -> bool:
        return self.status == self.Status.DONE


class Download(models.Model):
    """A file that a job makes for one person, who collects it at the address where they asked for it."""

    FOLDER = "downloads"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    address = models.TextField()
    job = models.ForeignKey(Job, null=True, on_delete=models.PROTECT, related_name="+")
    arguments = models.JSONField()
    file_name = models.TextField()
    # The page that offered it.
    back = models.TextField()
    token = models.UUIDField(default=uuid.uuid4)
    # In the storage, once it is made.
    file = models.CharField(max_length=100, blank=True)
    is_collected = models.BooleanField(default=False)
    # The row stays until the file is gone, since nothing else would find that.
    is_discarded = models.BooleanField(default=False)

    @property
    def folder(self) -> str:
        return f"{self.FOLDER}/{self.token}"
