from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def mark_sweeping(apps: Any, schema_editor: Any) -> None:
    activities = apps.get_model("registry", "Activity").objects
    activities.filter(name__in=["bweep", "sweep", "sweeping"]).update(sweeps_street=True)


class Migration(migrations.Migration):
    dependencies = [
        ("registry", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="activity",
            name="listed",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="activity",
            name="merged_into",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="aliases", to="registry.activity"
            ),
        ),
        migrations.AddField(
            model_name="activity",
            name="sweeps_street",
            field=models.BooleanField(default=False, verbose_name="counts as sweeping a street"),
        ),
        migrations.RunPython(mark_sweeping, migrations.RunPython.noop),
    ]
