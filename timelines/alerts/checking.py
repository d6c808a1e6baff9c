"""Brings the open alerts into line with their causes."""

from datetime import datetime
from itertools import islice

from django.conf import settings
from django.db import transaction

from fleet.models import Membership, Site
from timelines.alerts.causes import causes_at
from timelines.models.alerts import Alert

BATCH = 500


def check_site(site: Site, now: datetime) -> None:
    """Open an alert for each new cause, and close each one whose cause has gone or has passed to another crew."""
    already = Alert.objects.open().filter(worker__site=site).values_list("worker", "crew", "kind", "pk")
    opened = {(worker_id, crew_id, kind): pk for worker_id, crew_id, kind, pk in already}
    members = Membership.objects.filter(worker__site=site).on(site.date_of(now))
    crews = dict(members.values_list("worker", "crew"))
    causes = {(c.worker_id, c.crew_id or crews.get(c.worker_id), c.kind): c for c in causes_at(site, now)}
    new = [
        Alert(
            worker_id=worker_id,
            crew_id=crew_id,
            kind=kind,
            amount=cause.amount,
            hot=cause.limits.hot,
            opened=now,
            email_due=settings.EMAIL_ENABLED and cause.limits.email,
        )
        for (worker_id, crew_id, kind), cause in causes.items()
        if (worker_id, crew_id, kind) not in opened
    ]
    gone = (pk for key, pk in opened.items() if key not in causes)
    with transaction.atomic():
        while batch := list(islice(gone, BATCH)):
            Alert.objects.open().filter(pk__in=batch).update(closed=now)
        Alert.objects.bulk_create(new, BATCH, ignore_conflicts=True)  # another check may be running
