from datetime import date, timedelta

from django.db import migrations
from django.db.models import Q
from django.utils import timezone

DAY = timedelta(days=1)


def fill_sort_keys(apps, schema_editor):
    for name in "Site", "Crew", "Worker", "Device":
        rows = apps.get_model("fleet", name).objects
        rows.bulk_create(rows.all(), update_conflicts=True, update_fields=["sort_key"], unique_fields=["id"])


def keep_past_days_of_holidays(apps, schema_editor):
    """New hours used to cancel the rest of a holiday. The days that were worked that way must stay working days."""
    rosters = apps.get_model("fleet", "Roster").objects
    today = timezone.localdate()
    for holiday in rosters.filter(absent=False, hours=None, last_day__isnull=False):
        last_day = holiday.last_day
        later_hours = rosters.filter(
            Q(last_day=None) | Q(last_day__gt=last_day),
            crew=holiday.crew_id,
            worker=holiday.worker_id,
            hours__isnull=False,
            first_day__range=(holiday.first_day + DAY, min(last_day, today)),
        )
        cancelled_from = min(later_hours.values_list("first_day", flat=True), default=date.max)
        if cancelled_from <= last_day:
            holiday.last_day = cancelled_from - DAY
            holiday.save()
            if last_day > today:
                rosters.create(
                    crew_id=holiday.crew_id, worker_id=holiday.worker_id, first_day=today + DAY, last_day=last_day
                )


class Migration(migrations.Migration):
    dependencies = [("fleet", "0002_changes_covers_and_order")]
    operations = [migrations.RunPython(fill_sort_keys), migrations.RunPython(keep_past_days_of_holidays)]
