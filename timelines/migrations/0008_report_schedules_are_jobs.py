"""Stored report schedules keep their `next_first` and become due at once.

The first turn of each sends only the periods that are over and unsent, and sets the time of the next.
"""

import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("fleet", "0009_expired_absences"),
        ("timelines", "0007_answers_in_files"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="reportschedule",
            name="claim",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="reportschedule",
            name="due",
            field=models.DateTimeField(default=django.utils.timezone.now, null=True),
        ),
        migrations.AddField(
            model_name="reportschedule",
            name="error",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="reportschedule",
            name="priority",
            field=models.PositiveSmallIntegerField(choices=[(0, "Live"), (1, "Backlog"), (2, "Reprocess")], default=1),
        ),
        migrations.AddField(
            model_name="reportschedule",
            name="tries",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddIndex(
            model_name="reportschedule",
            index=models.Index(
                condition=models.Q(("due__isnull", False)),
                fields=["priority", "due", "id"],
                name="reportschedule_pending",
            ),
        ),
        migrations.AddIndex(
            model_name="reportschedule",
            index=models.Index(
                condition=models.Q(("due", None), ("tries__gt", 0)), fields=["id"], name="reportschedule_set_aside"
            ),
        ),
    ]
