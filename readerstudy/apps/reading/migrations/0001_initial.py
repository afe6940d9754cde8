import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ReadingForm",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "protocol",
                    models.CharField(
                        choices=[
                            ("multiparametric", "Multiparametric: T2, DWI and DCE"),
                            ("biparametric", "Biparametric: T2 and DWI"),
                        ],
                        default="multiparametric",
                        max_length=16,
                    ),
                ),
                ("shows_age", models.BooleanField(default=False, verbose_name="Age")),
                ("shows_psa", models.BooleanField(default=False, verbose_name="PSA")),
                ("shows_volume", models.BooleanField(default=False, verbose_name="Prostate volume")),
                ("shows_psa_density", models.BooleanField(default=False, verbose_name="PSA density")),
                (
                    "asks_confidence",
                    models.BooleanField(
                        default=False, verbose_name="Confidence of significant cancer, 0 to 100"
                    ),
                ),
                ("asks_quality", models.BooleanField(default=False, verbose_name="Image quality")),
                ("asks_comment", models.BooleanField(default=False, verbose_name="An optional comment")),
                ("own_questions", models.JSONField(default=list)),
                ("analysed_answer", models.CharField(default="category", max_length=16)),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reading_form",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("writer", models.CharField(max_length=32)),
                ("answer", models.JSONField()),
                ("saved_at", models.DateTimeField(auto_now_add=True)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="revisions",
                        to="studies.assignment",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("active_ms", models.PositiveBigIntegerField()),
                (
                    "assignment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reading",
                        to="studies.assignment",
                    ),
                ),
                (
                    "revision",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reading.revision"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ActiveTime",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("writer", models.CharField(max_length=32)),
                ("active_ms", models.PositiveIntegerField()),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="active_times",
                        to="studies.assignment",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("assignment", "writer"), name="time_once_a_writer")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("assignment", "number"), name="revision_number_once"),
        ),
    ]
