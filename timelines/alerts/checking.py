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
    """Open an alert for each new cause, and close each one whose cause has gone."""
    already = Alert.objects.open().filter(worker__site=site).values_list("worker", "kind", "pk")
    opened = {(worker_id, kind): pk for worker_id, kind, pk in already}
    causes = {(cause.worker_id, cause.kind): cause for cause in causes_at(site, now)}
    members = Membership.objects.filter(worker__site=site).on(now.astimezone(site.zone).date())
    crews = dict(members.values_list("worker", "crew"))
    new = [
        Alert(
            worker_id=cause.worker_id,
            crew_id=cause.crew_id or crews.get(cause.worker_id),
            kind=cause.kind,
            amount=cause.amount,
            hot=cause.limits.hot,
            opened=now,
            email_due=settings.EMAIL_ENABLED and cause.limits.email,
        )
        for key, cause in causes.items()
        if key not in opened
    ]
    gone = (pk for key, pk in opened.items() if key not in causes)
    with transaction.atomic():
        Alert.objects.bulk_create(new, BATCH, ignore_conflicts=True)  # another check may be running
        while batch := list(islice(gone, BATCH)):
            Alert.objects.open().filter(pk__in=batch).update(closed=now)
