"""Fills the new columns of shifts, and moves the state of emails into the outbox."""

from datetime import timedelta

from django.conf import settings
from django.db import migrations
from django.db.models import Exists, F, OuterRef
from django.utils import timezone

REPROCESS = 2


def update_summaries(apps, schema_editor):
    apps.get_model("timelines", "Shift").objects.update(last_sample=F("last_data"))
    apps.get_model("timelines", "Rollup").objects.update(settled=0, tallies=b"")  # their columns have changed
    # Only a new summary can tell what a watch sent beneath a correction, or since when it has been off.
    now = timezone.now()
    days = apps.get_model("timelines", "Day").objects.filter(due=None)
    days.filter(end__gt=now).update(due=now)
    corrected = apps.get_model("timelines", "Correction").objects.filter(
        worker=OuterRef("worker"), start__lt=OuterRef("end"), end__gt=OuterRef("end") - timedelta(days=2)
    )
    days.filter(crew=None).update(due=now, priority=REPROCESS)  # a leaver no longer has shifts
    days.filter(Exists(corrected)).update(due=now, priority=REPROCESS)


def queue_alert_emails(apps, schema_editor):
    messages = apps.get_model("core", "Message").objects
    reachable = apps.get_model(settings.AUTH_USER_MODEL).objects.filter(is_active=True).exclude(email="")
    unsent = apps.get_model("timelines", "Alert").objects.filter(email_due=True, closed=None, acknowledged=None)
    for crew_id in set(unsent.values_list("crew", flat=True)):
        details = {"ids": list(unsent.filter(crew=crew_id).values_list("pk", flat=True))}
        for user in reachable.filter(crews__in=[crew_id]) or reachable.filter(is_superuser=True):
            recipient = {"user": user, "transport": "email", "address": user.email, "language": "en"}
            messages.create(kind="alerts", details=details, **recipient)


def keep_outcomes_of_reports(apps, schema_editor):
    messages = apps.get_model("core", "Message").objects
    for order in apps.get_model("timelines", "ReportSchedule").objects.exclude(last_sent=None, error=""):
        eve = order.next_first - timedelta(days=1)
        first = {"day": eve, "week": eve - timedelta(days=6), "month": eve.replace(day=1)}[order.period]
        outcome = {"due": None, "error": order.error, "sent": None if order.error else order.last_sent}
        for address in order.recipients:
            recipient = {"transport": "email", "address": address, "language": order.language}
            messages.create(kind="report", topic=f"{order.pk} {first}", **recipient, **outcome)


class Migration(migrations.Migration):
    dependencies = [("timelines", "0003_watch_facts_and_ranges")]

    operations = [
        migrations.RunPython(update_summaries),
        migrations.RunPython(queue_alert_emails),
        migrations.RunPython(keep_outcomes_of_reports),
    ]
