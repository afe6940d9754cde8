from django.db import models

from readerstudy.apps.studies.models import Study


class Analysis(models.Model):
    study = models.ForeignKey(Study, null=True, on_delete=models.CASCADE, related_name="analyses")
