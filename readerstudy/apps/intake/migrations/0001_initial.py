import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import readerstudy.apps.intake.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0001_initial"),
        ("jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "folder_name",
                    models.CharField(default=readerstudy.apps.intake.models.new_token, max_length=32),
                ),
                (
                    "transit_key",
                    models.CharField(default=readerstudy.apps.intake.models.new_token, max_length=32),
                ),
                ("quarantined_at", models.DateTimeField(null=True)),
                ("received_bytes", models.BigIntegerField(default=0)),
                ("skip_damaged", models.BooleanField(default=False)),
                ("is_complete", models.BooleanField(default=False)),
                ("problems", models.JSONField(default=list)),
                ("staged_table", models.JSONField(null=True)),
                ("table_outcome", models.CharField(blank=True, max_length=200)),
                (
                    "cohort",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="uploads", to="cases.cohort"
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("exams", models.ManyToManyField(related_name="+", to="cases.exam")),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
    ]
