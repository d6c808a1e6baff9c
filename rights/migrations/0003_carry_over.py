from datetime import UTC, timedelta

from django.db import migrations
from django.utils import timezone

TIME_TO_PACK = timedelta(minutes=10)


def carry_over_periods(apps, schema_editor):
    Retention = apps.get_model("rights", "Retention")
    Horizon = apps.get_model("timelines", "Horizon")
    for row in Retention.objects.all():
        Retention.objects.filter(pk=row.pk).update(days={"samples": row.samples_days, "results": row.results_days})
        expired = {"days_before": row.results_gone_before, "samples_before": row.samples_gone_before}
        Horizon.objects.update_or_create(pk=1, defaults=expired)


def carry_over_erasures(apps, schema_editor):
    """A file that waited to be deleted is discarded. If other uploads share it, packing moves them and deletes it."""
    Erasure = apps.get_model("rights", "Erasure")
    Upload = apps.get_model("uploads", "Upload")
    PackingDay = apps.get_model("uploads", "PackingDay")
    DiscardedFile = apps.get_model("core", "DiscardedFile")
    now = timezone.now()
    Erasure.objects.exclude(finished=None).update(due=None)
    for name in set(apps.get_model("rights", "DoomedFile").objects.values_list("name", flat=True)):
        sharing = Upload.objects.filter(file=name)
        if not sharing.update(packed=False):
            DiscardedFile.objects.create(name=name)
            continue
        for device_id, start in sharing.values_list("device", "start"):
            day = start.astimezone(UTC).date()
            PackingDay.objects.update_or_create(device_id=device_id, date=day, defaults={"due": now})
        Erasure.objects.filter(finished=None).update(due=now + TIME_TO_PACK)


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0002_files"),
        ("rights", "0002_erasures_are_jobs"),
        ("timelines", "0003_watch_facts_and_ranges"),
        ("uploads", "0004_import_state"),
    ]

    operations = [migrations.RunPython(carry_over_periods), migrations.RunPython(carry_over_erasures)]
