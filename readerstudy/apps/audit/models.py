import hashlib
import json
from datetime import UTC

from django.db import models


class Entry(models.Model):
    """One event, chained to the last. It names rows by id, so it outlives them and identifies nobody."""

    number = models.PositiveBigIntegerField(primary_key=True)
    at = models.DateTimeField()
    actor_id = models.BigIntegerField(null=True)
    action = models.CharField(max_length=64)
    subject = models.CharField(max_length=100)
    study_id = models.BigIntegerField(null=True, db_index=True)
    # Text, because a JSON column may respell numbers and so break the digest.
    details = models.TextField()
    digest = models.CharField(max_length=64)

    class Meta:
        ordering = ["number"]

    def digest_after(self, previous_digest: str) -> str:
        at = self.at.astimezone(UTC).isoformat()
        what = [self.action, self.subject, self.study_id, self.details]
        content = [previous_digest, self.number, at, self.actor_id, *what]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()


class Head(models.Model):
    """The one row that names the last entry. Writers lock it in turn, which keeps the chain a line."""

    length = models.PositiveBigIntegerField(default=0)
    digest = models.CharField(max_length=64, default="")
