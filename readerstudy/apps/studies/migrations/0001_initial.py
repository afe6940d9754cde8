import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import readerstudy.apps.studies.models.study


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0001_initial"),
        ("jobs", "0001_initial"),
        ("predictions", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ModelReader",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=40)),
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
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="predictions.trainedmodel",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=150)),
                ("slug", models.SlugField(allow_unicode=True, max_length=150, unique=True)),
                (
                    "task",
                    models.CharField(
                        choices=[("score", "Score given findings"), ("detect", "Find and mark lesions")],
                        default="score",
                        max_length=16,
                    ),
                ),
                ("instructions", models.TextField(blank=True, max_length=5000)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open for reading"),
                            ("closed", "Closed"),
                            ("locked", "Locked"),
                        ],
                        default="draft",
                        max_length=16,
                    ),
                ),
                ("seed", models.PositiveIntegerField(default=readerstudy.apps.studies.models.study.new_seed)),
                ("significant_grade_group", models.PositiveSmallIntegerField(default=2)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("opened_at", models.DateTimeField(null=True)),
                ("cohorts", models.ManyToManyField(related_name="+", to="cases.cohort")),
                ("team", models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="Protocol",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "design",
                    models.CharField(
                        choices=[
                            ("single", "Single arm"),
                            ("sequential", "Sequential"),
                            ("crossover", "Crossover"),
                        ],
                        default="single",
                        max_length=16,
                    ),
                ),
                ("blocks", models.PositiveSmallIntegerField(default=1)),
                ("washout_days", models.PositiveSmallIntegerField(default=28)),
                ("repeated_patients", models.PositiveSmallIntegerField(default=0)),
                ("days_per_session", models.PositiveSmallIntegerField(blank=True, default=28, null=True)),
                ("truth_bases", models.JSONField(blank=True, default=list)),
                (
                    "match_rule",
                    models.CharField(
                        choices=[
                            ("mask", "Inside the lesion's mask or, where it has none, within the distance"),
                            ("distance", "Within the distance of the lesion's position"),
                        ],
                        default="mask",
                        max_length=16,
                    ),
                ),
                ("match_distance_mm", models.FloatField(default=10)),
                ("lesion_ids", models.JSONField(default=list)),
                ("mask_ids", models.JSONField(default=list)),
                ("primary", models.JSONField(blank=True, null=True)),
                ("alternative", models.CharField(default="two-sided", max_length=16)),
                ("margin", models.FloatField(default=0)),
                ("method", models.CharField(default="bootstrap", max_length=16)),
                ("seed", models.PositiveIntegerField(default=0)),
                ("thresholds", models.JSONField(blank=True, default=list)),
                ("power_statement", models.TextField(blank=True)),
                ("power_size", models.JSONField(default=dict)),
                ("shows_saliency", models.BooleanField(default=False)),
                ("cut_points", models.JSONField(default=dict)),
                ("cut_points_source", models.TextField(blank=True)),
                ("cut_points_patient_ids", models.JSONField(default=list)),
                (
                    "aid_job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "aid_model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="studies.modelreader",
                    ),
                ),
                (
                    "detector",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="predictions.trainedmodel",
                    ),
                ),
                (
                    "cut_points_study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="protocol",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="modelreader",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="model_readers", to="studies.study"
            ),
        ),
        migrations.CreateModel(
            name="DetectionMap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("size", models.JSONField(null=True)),
                ("affine", models.JSONField(null=True)),
                ("strengths", models.BinaryField(default=b"")),
                ("highest", models.FloatField()),
                (
                    "exam",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.exam"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="detection_maps",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Arm",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=40)),
                ("is_aided", models.BooleanField(default=False)),
                (
                    "sequences",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("multiparametric", "Multiparametric: T2, DWI and DCE"),
                            ("biparametric", "Biparametric: T2 and DWI"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="arms", to="studies.study"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Amendment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("reason", models.CharField(max_length=500)),
                ("old", models.JSONField()),
                ("new", models.JSONField()),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="amendments",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="StudyCase",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("block", models.PositiveSmallIntegerField(default=1)),
                ("is_training", models.BooleanField(default=False)),
                ("is_truth_reversed", models.BooleanField(null=True)),
                ("feedback", models.JSONField(default=dict)),
                (
                    "exam",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="cases.exam"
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
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="cases", to="studies.study"
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Aid",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("size", models.JSONField(null=True)),
                ("affine", models.JSONField(null=True)),
                ("strengths", models.BinaryField(default=b"")),
                ("score", models.FloatField()),
                ("category", models.PositiveSmallIntegerField()),
                (
                    "case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.studycase"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="StudyReader",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "group",
                    models.CharField(
                        choices=[("experienced", "Experienced"), ("inexperienced", "Inexperienced")],
                        max_length=16,
                    ),
                ),
                ("years_of_experience", models.PositiveSmallIntegerField()),
                ("is_simulated", models.BooleanField(default=False)),
                ("block", models.PositiveSmallIntegerField(default=1)),
                ("turn", models.PositiveSmallIntegerField(default=0)),
                ("started_at", models.DateTimeField(null=True)),
                ("withdrawn_at", models.DateTimeField(null=True)),
                ("withdrawal_reason", models.CharField(blank=True, max_length=500)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="readers",
                        to="studies.study",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("position", models.PositiveIntegerField()),
                ("session", models.PositiveSmallIntegerField(default=1)),
                ("is_repeat", models.BooleanField(default=False)),
                ("seen_at", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("submitted_at", models.DateTimeField(null=True)),
                (
                    "arm",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="studies.arm"
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="studies.studycase",
                    ),
                ),
                (
                    "reader",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="studies.studyreader",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.AddConstraint(
            model_name="modelreader",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="model_name_once_a_study"),
        ),
        migrations.AddConstraint(
            model_name="detectionmap",
            constraint=models.UniqueConstraint(fields=("study", "exam"), name="map_once_an_exam"),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="arm_name_once"),
        ),
        migrations.AddConstraint(
            model_name="studycase",
            constraint=models.UniqueConstraint(
                fields=("study", "is_training", "number"), name="case_number_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="studyreader",
            constraint=models.UniqueConstraint(fields=("study", "user"), name="reader_once_a_study"),
        ),
        migrations.AddConstraint(
            model_name="studyreader",
            constraint=models.UniqueConstraint(fields=("study", "number"), name="reader_number_once"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(fields=("reader", "position"), name="position_once_a_reader"),
        ),
    ]
