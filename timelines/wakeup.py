"""Tells the workers that there is work, with at most one message on its way at a time."""

from datetime import timedelta

from celery import current_app
from django.db import transaction
from django.utils import timezone

from core.clock import EPOCH
from timelines.models import Wakeup

# Beat's sweep ends the wait much sooner. This only keeps a site without beat going.
PRESUMED_LOST = timedelta(minutes=5)


def wake_workers() -> None:
    """After the commit. If the broker is down this only logs; the periodic sweep finds the work."""
    transaction.on_commit(_send, robust=True)


def message_arrived() -> None:
    state = {"sent": EPOCH, "arrived": timezone.now()}
    if not Wakeup.objects.update(**state):
        Wakeup.objects.get_or_create(pk=1, defaults=state)


def _send() -> None:
    now = timezone.now()
    nothing_on_its_way = Wakeup.objects.filter(sent__lt=now - PRESUMED_LOST)
    if nothing_on_its_way.exists() and nothing_on_its_way.update(sent=now):
        current_app.send_task("timelines.tasks.work_off", expires=PRESUMED_LOST.total_seconds())
