"""Runs, people, reprocessings and dates of unsure time become jobs of the one queue. Pending work stays pending."""

from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

PRIORITIES = [(0, "Live"), (1, "Backlog"), (2, "Reprocess")]


def job_fields(model_name, *, due=True):
    fields: dict[str, Any] = {
        "priority": models.PositiveSmallIntegerField(choices=PRIORITIES, default=1),
        "claim": models.BigIntegerField(null=True),
        "tries": models.PositiveSmallIntegerField(default=0),
        "error": models.TextField(blank=True, default=""),
    }
    if due:
        fields["due"] = models.DateTimeField(default=django.utils.timezone.now, null=True)
    added = [
        migrations.AddField(model_name, name, field, preserve_default=name != "error") for name, field in fields.items()
    ]
    pending = models.Index(
        condition=models.Q(due__isnull=False), fields=["priority", "due", "id"], name=f"{model_name}_pending"
    )
    set_aside = models.Index(condition=models.Q(due=None, tries__gt=0), fields=["id"], name=f"{model_name}_set_aside")
    return [*added, migrations.AddIndex(model_name, pending), migrations.AddIndex(model_name, set_aside)]


class Migration(migrations.Migration):
    dependencies = [("training", "0001_initial"), ("registry", "0002_sweeping_and_merging")]

    operations = [
        migrations.RenameModel("Tally", "LabelCount"),
        migrations.AlterField(
            "labelcount",
            "person",
            models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="counts", to="training.person"),
        ),
        migrations.RenameField("person", "kept_out", "held_out"),
        migrations.AlterField("person", "recount", models.DateTimeField(default=django.utils.timezone.now, null=True)),
        migrations.RenameField("person", "recount", "due"),
        *job_fields("person", due=False),
        migrations.AddField("person", "unknown_words", models.JSONField(default=dict)),
        migrations.RenameModel("DayFit", "UnsureTime"),
        *job_fields("unsuretime"),
        *job_fields("reprocessing"),
        migrations.RenameField("reprocessing", "days_fed", "days_marked"),
        migrations.AddField("reprocessing", "restarted", models.DateTimeField(null=True)),
        migrations.AddField("reprocessing", "marked_s", models.PositiveBigIntegerField(default=0)),
        migrations.AddField("reprocessing", "expired_s", models.PositiveBigIntegerField(default=0)),
        migrations.AddField(
            "reprocessing",
            "version",
            models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="registry.modelversion"
            ),
        ),
        migrations.AddField("check", "on_workers", models.BooleanField(default=False)),
        migrations.AddField("check", "pair_on_workers", models.BooleanField(default=False)),
        migrations.AlterField(
            "run",
            "kind",
            models.CharField(
                choices=[
                    ("import", "Import"),
                    ("download", "Download"),
                    ("train", "Training"),
                    ("first", "First model"),
                    ("check", "Check"),
                ],
                max_length=10,
            ),
        ),
    ]
