import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0001_initial"),
        ("jobs", "0001_initial"),
        ("truth", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="BiasField",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fingerprint", models.CharField(db_index=True, max_length=64)),
                ("size", models.JSONField()),
                ("affine", models.JSONField()),
                ("dtype", models.CharField(max_length=16)),
                ("slope", models.FloatField()),
                ("intercept", models.FloatField()),
                ("file", models.CharField(max_length=100)),
                ("slice_lengths", models.JSONField()),
                (
                    "series",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.series"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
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
                ("gaps", models.JSONField(default=list)),
                ("variants", models.JSONField(default=dict)),
                ("marks", models.JSONField(default=list)),
                (
                    "exam",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="cases.exam",
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="cases.finding",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Saliency",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("png", models.BinaryField(default=b"")),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "score",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="predictions.score"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SiteComparison",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("family", models.CharField(max_length=40)),
                ("preset", models.CharField(blank=True, max_length=20)),
                ("sequence_sets", models.JSONField()),
                ("significant_grade_group", models.PositiveSmallIntegerField()),
                ("permutations", models.PositiveSmallIntegerField()),
                ("seed", models.PositiveIntegerField()),
                ("is_simulated", models.BooleanField(default=False)),
                ("result", models.JSONField(null=True)),
                ("cohorts", models.ManyToManyField(related_name="+", to="cases.cohort")),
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
        migrations.CreateModel(
            name="TrainedModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("name", models.CharField(max_length=40)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("trained", "Trained here"),
                            ("bundle", "Uploaded bundle"),
                            ("table", "Uploaded scores"),
                        ],
                        default="trained",
                        max_length=16,
                    ),
                ),
                ("family", models.CharField(blank=True, max_length=40)),
                ("preset", models.CharField(blank=True, max_length=20)),
                ("sequence_set", models.CharField(default="all", max_length=20)),
                ("seed", models.PositiveIntegerField(default=0)),
                ("significant_grade_group", models.PositiveSmallIntegerField(null=True)),
                ("bundle", models.CharField(blank=True, max_length=100)),
                ("loss_curves", models.JSONField(default=list)),
                ("is_simulated", models.BooleanField(default=False)),
                ("cohorts", models.ManyToManyField(related_name="+", to="cases.cohort")),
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
        migrations.AddField(
            model_name="score",
            name="model",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="predictions.trainedmodel"
            ),
        ),
        migrations.CreateModel(
            name="ExamMap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("value", models.FloatField(null=True)),
                ("marks", models.JSONField(default=list)),
                ("fold", models.PositiveSmallIntegerField(null=True)),
                ("size", models.JSONField(null=True)),
                ("affine", models.JSONField(null=True)),
                ("content", models.BinaryField(default=b"")),
                (
                    "exam",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.exam"
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="jobs.job",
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
        ),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(db_index=True, max_length=150)),
                ("content", models.BinaryField()),
                (
                    "comparison",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="checkpoints",
                        to="predictions.sitecomparison",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="checkpoints",
                        to="predictions.trainedmodel",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("result", models.JSONField(null=True)),
                ("report", models.JSONField(null=True)),
                (
                    "cohort",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.cohort"
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trials",
                        to="predictions.trainedmodel",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="TrackScore",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("value", models.FloatField(null=True)),
                ("category", models.PositiveSmallIntegerField(null=True)),
                ("fold", models.PositiveSmallIntegerField(null=True)),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "track",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="truth.track"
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
                    models.UniqueConstraint(fields=("model", "track"), name="track_score_once_a_model")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="score",
            constraint=models.UniqueConstraint(fields=("model", "finding"), name="score_once_a_model"),
        ),
        migrations.AddConstraint(
            model_name="score",
            constraint=models.UniqueConstraint(fields=("model", "exam"), name="exam_score_once_a_model"),
        ),
        migrations.AddConstraint(
            model_name="exammap",
            constraint=models.UniqueConstraint(fields=("model", "exam"), name="map_once_a_model"),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.UniqueConstraint(fields=("model", "cohort"), name="trial_once_a_cohort"),
        ),
    ]
