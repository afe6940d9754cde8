import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="TrainedModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("family", models.CharField(default="zonal-cnn", max_length=40)),
                ("preset", models.CharField(default="small", max_length=20)),
                ("seed", models.PositiveIntegerField()),
                ("significant_grade_group", models.PositiveSmallIntegerField()),
                ("bundle", models.CharField(blank=True, max_length=100)),
                ("card", models.JSONField(default=dict)),
                ("is_simulated", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("cohorts", models.ManyToManyField(related_name="+", to="cases.cohort")),
            ],
        ),
        migrations.CreateModel(
            name="Score",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("value", models.FloatField()),
                ("head", models.CharField(max_length=16)),
                ("fold", models.PositiveSmallIntegerField(null=True)),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.finding"
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="predictions.trainedmodel",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("model", "finding"), name="score_once_a_model")
                ],
            },
        ),
    ]
