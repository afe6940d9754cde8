from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="studyreader",
            name="awaits_worklist",
            field=models.BooleanField(default=False),
        ),
    ]
