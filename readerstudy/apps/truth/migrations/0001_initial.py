import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="DrawnOutline",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=16)),
                ("repeat", models.PositiveSmallIntegerField(default=1)),
                ("polygons", models.JSONField()),
                (
                    "exam",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.exam"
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
            options={
                "ordering": ["kind", "finding_id", "repeat"],
            },
        ),
        migrations.CreateModel(
            name="ExamTruth",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stated_significant", models.BooleanField(null=True)),
                ("grade_group", models.PositiveSmallIntegerField(null=True)),
                (
                    "basis",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("prostatectomy", "Prostatectomy"),
                            ("biopsy", "Biopsy"),
                            ("follow-up", "Follow-up"),
                            ("presumed", "Presumed"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "exam",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.exam"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="FindingTruth",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stated_significant", models.BooleanField(null=True)),
                ("grade_group", models.PositiveSmallIntegerField(null=True)),
                (
                    "basis",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("prostatectomy", "Prostatectomy"),
                            ("biopsy", "Biopsy"),
                            ("follow-up", "Follow-up"),
                            ("presumed", "Presumed"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "finding",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.finding"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="LesionMask",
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
                    "exam",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.exam"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ReadyMeasures",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("values", models.JSONField()),
                ("calls", models.JSONField(default=list)),
                (
                    "finding",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.finding"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReportedCategory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("category", models.PositiveSmallIntegerField()),
                (
                    "finding",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.finding"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Exposure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("place", models.CharField(max_length=100)),
                (
                    "patient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.patient"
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
                "constraints": [
                    models.UniqueConstraint(fields=("user", "patient"), name="exposure_once_a_patient")
                ],
            },
        ),
        migrations.CreateModel(
            name="Track",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stated_significant", models.BooleanField(null=True)),
                ("grade_group", models.PositiveSmallIntegerField(null=True)),
                (
                    "basis",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("prostatectomy", "Prostatectomy"),
                            ("biopsy", "Biopsy"),
                            ("follow-up", "Follow-up"),
                            ("presumed", "Presumed"),
                        ],
                        max_length=16,
                    ),
                ),
                ("number", models.PositiveSmallIntegerField()),
                ("start_lps_mm", models.JSONField()),
                ("end_lps_mm", models.JSONField(null=True)),
                ("repeats", models.JSONField(default=list)),
                (
                    "zone",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("PZ", "Peripheral zone"),
                            ("TZ", "Transition zone"),
                            ("AS", "Anterior stroma"),
                            ("CZ", "Central zone"),
                            ("SV", "Seminal vesicle"),
                        ],
                        max_length=2,
                    ),
                ),
                ("reported_category", models.PositiveSmallIntegerField(null=True)),
                (
                    "exam",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.exam"
                    ),
                ),
            ],
            options={
                "ordering": ["exam_id", "number"],
                "constraints": [models.UniqueConstraint(fields=("exam", "number"), name="track_number_once")],
            },
        ),
    ]
