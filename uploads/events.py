"""Calls for help and falls. Nothing about the device, its clock or the site's settings keeps one out."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from core.commits import group_commit
from core.personal_data import watch_data_stored
from core.scheduling import right_of_way
from uploads.fixes import Place
from uploads.models import Event
from uploads.samples import LARGEST_CLOCK_ERROR, OLDEST_SENT, hold_device
from uploads.signals import event_stored

# With no time, or from a clock that restarts at the same date every time, a new call can look just like the last.
# So only a quick second try counts as a repeat. A later one still joins its emergency, if that is open.
REPEATED_BLINDLY_FOR = timedelta(seconds=30)


class Reported(NamedTuple):
    kind: Event.Kind
    stated: datetime | None
    place: Place | None


@right_of_way()
@group_commit
@transaction.atomic
def store(device_id: int, reported: Reported) -> Event:
    """Store an event, and tell those who listen. A repeat gives the event that it repeats."""
    kind, stated, place = reported
    now = timezone.now()
    believed = stated if stated and now - OLDEST_SENT <= stated <= now + LARGEST_CLOCK_ERROR else None
    where = place._asdict() if place else {}

    hold_device(device_id)
    same = Event.objects.filter(device=device_id, kind=kind, stated=stated)
    if not believed:
        same = same.filter(received__gt=now - REPEATED_BLINDLY_FOR)
    if repeated := same.first():
        if place and repeated.lat is None:  # it was first sent before the device had a fix
            Event.objects.filter(pk=repeated.pk).update(**where)
        return repeated

    time = min(believed or now, now)
    event = Event.objects.create(device_id=device_id, kind=kind, time=time, stated=stated, received=now, **where)
    event_stored.send(Event, event=event)
    watch_data_stored.send(Event, device_id=device_id, start=time, end=time + timedelta(seconds=1))
    return event
