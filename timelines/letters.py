"""Tells webhooks of finished shifts."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Q

from core import outbox
from core.models import Channel, Message
from timelines.models import Shift
from timelines.models.days import TIME_TO_SEND
from timelines.summaries import BETWEEN_SHIFTS_S

EVENT = Channel.Announcement.SHIFT_FINISHED
LOOKS_BACK = timedelta(days=2)  # so that neither a site that was down nor a late upload leaves a shift out


def announce_finished_shifts(now: datetime) -> None:
    """Announce each shift once, when its last samples are due and its summary is up to date."""
    if not (webhooks := outbox.webhooks_for(EVENT)):
        return
    since = max(now - LOOKS_BACK, min(webhook.created for webhook in webhooks))
    recipients = [outbox.by_channel(webhook, settings.LANGUAGE_CODE) for webhook in webhooks]
    # Without a roster, only a long silence shows that a shift is over.
    over = Q(day__rostered=True, end__lt=now - TIME_TO_SEND) | Q(end__lt=now - timedelta(seconds=BETWEEN_SHIFTS_S))
    shifts = Shift.objects.filter(over, end__gt=since, day__due=None)
    announced = set(Message.objects.filter(kind=EVENT, created__gt=since).values_list("topic", flat=True))
    for pk in shifts.values_list("pk", flat=True):
        if str(pk) not in announced:
            outbox.send(EVENT, recipients, topic=str(pk), shift_id=pk)


@outbox.kind(EVENT)
def finished_shift(message: Message) -> outbox.Letter | None:
    shift = Shift.objects.filter(pk=message.details["shift_id"]).select_related("day__worker").first()
    if not shift:
        return None
    facts = {
        "id": shift.pk,
        "staff_number": shift.day.worker.staff_number,
        "crew_id": shift.day.crew_id,
        "date": shift.day.date,
        "start": shift.start,
        "end": shift.end,
        "url": settings.SITE_URL + shift.get_absolute_url(),
    }
    return outbox.Letter("", "", event=EVENT, facts=facts)
