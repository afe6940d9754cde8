import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Cohort",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("slug", models.SlugField(allow_unicode=True, max_length=100, unique=True)),
                ("site", models.CharField(blank=True, max_length=100)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="KeyDigest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Patient",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64, unique=True)),
                ("number_key", models.CharField(db_index=True, max_length=64)),
                ("pseudonym", models.CharField(max_length=20, unique=True)),
            ],
        ),
        migrations.CreateModel(
            name="Exam",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uid", models.CharField(max_length=64)),
                ("shifted_date", models.DateField(null=True)),
                ("age_years", models.PositiveSmallIntegerField(null=True)),
                ("psa_ng_ml", models.FloatField(null=True)),
                ("prostate_volume_ml", models.FloatField(null=True)),
                ("psa_density", models.FloatField(null=True)),
                ("is_simulated", models.BooleanField(default=False)),
                (
                    "exclusion",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("quality", "Poor image quality"),
                            ("artefact", "Hip prosthesis or other artefact"),
                            ("incomplete", "Incomplete protocol"),
                            ("treated", "Earlier treatment"),
                            ("no-truth", "No adequate reference standard"),
                            ("text", "Text in the images"),
                            ("duplicate", "Duplicate exam"),
                            ("ineligible", "Otherwise not eligible"),
                        ],
                        max_length=16,
                    ),
                ),
                ("is_frozen", models.BooleanField(default=False)),
                (
                    "cohort",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="exams", to="cases.cohort"
                    ),
                ),
                (
                    "patient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="exams", to="cases.patient"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AnatomyMask",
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
                ("kind", models.CharField(max_length=16)),
                (
                    "exam",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="anatomy_masks",
                        to="cases.exam",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Series",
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
                ("uid", models.CharField(max_length=64)),
                ("number", models.IntegerField(null=True)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("t2_axial", "T2 axial"),
                            ("t2_sagittal", "T2 sagittal"),
                            ("t2_coronal", "T2 coronal"),
                            ("adc", "ADC"),
                            ("dwi", "DWI"),
                            ("dce", "DCE"),
                            ("ktrans", "Ktrans"),
                            ("other", "Not used"),
                        ],
                        max_length=16,
                    ),
                ),
                ("b_value", models.FloatField(null=True)),
                ("time_s", models.FloatField(null=True)),
                ("is_preferred", models.BooleanField(default=False)),
                ("attributes", models.JSONField(default=dict)),
                (
                    "exam",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="series", to="cases.exam"
                    ),
                ),
            ],
            options={
                "ordering": ["number", "time_s", "b_value", "id"],
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveSmallIntegerField()),
                ("position_lps_mm", models.JSONField()),
                (
                    "zone",
                    models.CharField(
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
                (
                    "exam",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="findings", to="cases.exam"
                    ),
                ),
            ],
            options={
                "ordering": ["exam_id", "number"],
                "constraints": [
                    models.UniqueConstraint(fields=("exam", "number"), name="finding_number_once")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="exam",
            constraint=models.UniqueConstraint(
                fields=("cohort", "patient", "uid"), name="exam_once_a_cohort"
            ),
        ),
        migrations.AddConstraint(
            model_name="series",
            constraint=models.UniqueConstraint(fields=("exam", "uid"), name="series_once_an_exam"),
        ),
    ]
