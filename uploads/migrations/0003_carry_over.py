"""Pending imports and unpacked days become jobs. A migration of its own, as PostgreSQL needs for changes to rows."""

from datetime import UTC, datetime, time, timedelta
from itertools import islice

from django.db import migrations
from django.db.models import Count, F, Q
from django.db.models.functions import Substr, TruncDate
from django.utils import timezone

BACKLOG = 1
REPROCESS = 2


def carry_over(apps, schema_editor):
    imports = apps.get_model("uploads", "FileImport").objects
    imports.filter(state="done").update(due=None, tries=0)
    imports.filter(state="failed").update(due=None, tries=0, error=F("outcome"), outcome="")
    apps.get_model("uploads", "WatchSession").objects.filter(name__startswith="File from ").update(from_file=True)

    uploads = apps.get_model("uploads", "Upload").objects
    uploads.update(digest=Substr("digest", 1, 16))
    days = uploads.filter(bad_clock=False).values_list("device", TruncDate("start", tzinfo=UTC))
    days = days.annotate(rows=Count("pk"), loose=Count("pk", filter=Q(packed=False)))
    PackingDay = apps.get_model("uploads", "PackingDay")
    now = timezone.now()
    jobs = (
        PackingDay(
            device_id=device_id,
            date=date,
            due=max(datetime.combine(date, time(1), UTC) + timedelta(days=1), now),
            priority=BACKLOG if loose else REPROCESS,  # a day that is packed already has only its rows to join
        )
        for device_id, date, _, loose in days.filter(Q(loose__gt=0) | Q(rows__gt=1)).iterator()
    )
    while batch := list(islice(jobs, 5000)):
        PackingDay.objects.bulk_create(batch)


class Migration(migrations.Migration):
    dependencies = [("uploads", "0002_runs_and_jobs")]

    operations = [migrations.RunPython(carry_over)]
