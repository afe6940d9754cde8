from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models.functions import Coalesce


def link(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    revisions = apps.get_model("reading", "Revision").objects.using(editor.connection.alias)
    earlier = revisions.filter(assignment=models.OuterRef("assignment"), number__lt=models.OuterRef("number"))
    revisions.update(follows=Coalesce(models.Subquery(earlier.order_by("-number").values("number")[:1]), 0))


class Migration(migrations.Migration):
    dependencies = [("reading", "0001_initial")]

    operations = [
        migrations.AddField("revision", "follows", models.PositiveIntegerField(default=0)),
        migrations.RunPython(link, migrations.RunPython.noop),
        migrations.AddConstraint(
            "revision",
            models.UniqueConstraint(fields=("assignment", "follows"), name="revision_followed_once"),
        ),
        migrations.AlterField(
            "revision",
            "assignment",
            models.ForeignKey(
                "studies.assignment", on_delete=models.PROTECT, related_name="revisions", db_index=False
            ),
        ),
    ]
