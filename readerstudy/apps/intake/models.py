import secrets

from django.db import models

from readerstudy.apps.accounts.models import User
from readerstudy.apps.cases.models import Cohort, Exam
from readerstudy.apps.jobs.models import Job
from readerstudy.imaging.problems import Problem


def new_token() -> str:
    return secrets.token_hex(16)


class Upload(models.Model):
    """One delivery to a cohort through the browser, and the account of it. It holds no identifier."""

    cohort = models.ForeignKey(Cohort, on_delete=models.CASCADE, related_name="uploads")
    created_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    folder_name = models.CharField(max_length=32, default=new_token)
    transit_key = models.CharField(max_length=32, default=new_token)
    # When its last files arrived. Null where none is waiting.
    quarantined_at = models.DateTimeField(null=True)
    received_bytes = models.BigIntegerField(default=0)
    skip_damaged = models.BooleanField(default=False)
    # False while its files are still arriving.
    is_complete = models.BooleanField(default=False)
    job = models.ForeignKey(Job, null=True, on_delete=models.PROTECT, related_name="+")
    exams = models.ManyToManyField(Exam, related_name="+")
    problems = models.JSONField(default=list)
    # The pseudonymised table, until the coordinator has accepted or discarded it.
    staged_table = models.JSONField(null=True)
    table_outcome = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["-id"]

    def problem_list(self) -> list[Problem]:
        return [Problem(**problem) for problem in self.problems]
