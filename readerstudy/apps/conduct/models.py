from django.db import models

from readerstudy.apps.accounts.models import User
from readerstudy.apps.studies.models import Study


class Lock(models.Model):
    """The signature under a study's data, after which they do not change."""

    study = models.OneToOneField(Study, on_delete=models.PROTECT, related_name="lock")
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    # As it was when they signed.
    signer_name = models.CharField(max_length=150)
    at = models.DateTimeField(auto_now_add=True)
    statement = models.TextField()
    # [[reader, arm, [case, ...]], ...]
    missing = models.JSONField()
    snapshot_digest = models.CharField(max_length=64)
    trail_length = models.PositiveBigIntegerField()
    trail_digest = models.CharField(max_length=64)
