from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def job_fields(model_name):
    """Those of `core.models.Job` but `due`, and its indexes."""
    priorities = [(0, "Live"), (1, "Backlog"), (2, "Reprocess")]
    fields: dict[str, models.Field[Any, Any]] = {
        "priority": models.PositiveSmallIntegerField(choices=priorities, default=1),
        "claim": models.BigIntegerField(null=True),
        "tries": models.PositiveSmallIntegerField(default=0),
        "error": models.TextField(blank=True),
    }
    indexes = [
        models.Index(
            condition=models.Q(("due__isnull", False)), fields=["priority", "due", "id"], name=f"{model_name}_pending"
        ),
        models.Index(
            condition=models.Q(("due", None), ("tries__gt", 0)), fields=["id"], name=f"{model_name}_set_aside"
        ),
    ]
    return [
        *(migrations.AddField(model_name, name, field) for name, field in fields.items()),
        *(migrations.AddIndex(model_name, index) for index in indexes),
    ]


class Migration(migrations.Migration):
    dependencies = [("rights", "0001_initial")]

    operations = [
        migrations.AddField("erasure", "due", models.DateTimeField(default=django.utils.timezone.now, null=True)),
        migrations.AddField("erasure", "confirmed", models.JSONField(default=dict)),
        *job_fields("erasure"),
        migrations.AddField(
            "erasedtime",
            "erasure",
            models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="rights.erasure"
            ),
        ),
        *job_fields("erasedtime"),
        migrations.AddField("retention", "days", models.JSONField(default=dict)),
    ]
