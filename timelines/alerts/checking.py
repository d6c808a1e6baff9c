"""Brings the open alerts into line with their causes, and tells those responsible of the new ones."""

from collections import defaultdict
from datetime import date, datetime

from django.db import transaction

from core import bulk, outbox
from core.models import Channel
from fleet.models import Site
from fleet.plans import members_now
from timelines.alerts.causes import AlertCause, causes_at
from timelines.alerts.recipients import Topic, recipients_by_topic
from timelines.models import Shift
from timelines.models.alerts import ABOUT_A_SHIFT, SEVERITIES, Alert


def check_site(site: Site, now: datetime) -> None:
    """Open an alert for each new cause, and close each one whose cause has gone or has passed to another crew."""
    today = site.date_of(now)
    running = Shift.objects.in_progress(now).filter(day__worker__site=site).order_by()
    on_shift = {
        worker: (crew, day) for worker, crew, day in running.values_list("day__worker", "day__crew", "day__date")
    }
    members = members_now([site], now).values_list("worker", "crew")
    # Until a night shift ends, its worker is with the crew and the date that it began with.
    places: dict[int, tuple[int | None, date]] = defaultdict(lambda: (None, today))
    places |= {worker: (crew, today) for worker, crew in members} | on_shift

    causes = {(cause.worker_id, cause.kind): cause for cause in causes_at(site, now)}
    ended: dict[Alert.Ending, list[int]] = defaultdict(list)
    by_new_silence: dict[str, list[int]] = defaultdict(list)
    already = Alert.objects.open().ordinary().filter(worker__site=site)
    for pk, worker_id, crew_id, kind, silence in already.values_list("pk", "worker", "crew", "kind", "silence"):
        if (worker_id, kind) not in causes:
            out_of_sight = kind in ABOUT_A_SHIFT and worker_id not in on_shift
            ended[Alert.Ending.SHIFT_ENDED if out_of_sight else Alert.Ending.CAUSE_GONE].append(pk)
        elif places[worker_id][0] != crew_id:
            ended[Alert.Ending.CHANGED_CREW].append(pk)
        else:
            cause = causes.pop((worker_id, kind))
            if cause.silence != silence:  # as when a worker without a watch has been given one
                by_new_silence[cause.silence].append(pk)

    for silence, ids in by_new_silence.items():
        Alert.objects.open().filter(pk__in=bulk.among(ids)).update_now(silence=silence)

    new = [_alert(cause, *places[cause.worker_id], now) for cause in causes.values()]
    if new or ended:
        with transaction.atomic():
            _store(new, ended, now)
            _tell(site, now, by_email=any(cause.limits.email for cause in causes.values()))


def _alert(cause: AlertCause, crew_id: int | None, day: date, now: datetime) -> bulk.RowValues:
    return {
        "worker_id": cause.worker_id,
        "crew_id": crew_id,
        "date": day,
        "kind": cause.kind,
        "amount": cause.amount,
        "silence": cause.silence,
        "hot": cause.limits.hot,
        "opened": now,
        "changed_at": now,
    }


def _store(new: list[bulk.RowValues], ended: dict[Alert.Ending, list[int]], now: datetime) -> None:
    for ending, ids in ended.items():
        Alert.objects.open().filter(pk__in=bulk.among(ids)).update_now(closed=now, ending=ending)
    bulk.insert(Alert, new, skip_existing=True)  # another check may be running


def _tell(site: Site, now: datetime, *, by_email: bool) -> None:
    """Add the alerts that this check opened to the digests of their crews' supervisors, and of the webhooks."""
    opened = Alert.objects.open().ordinary().filter(worker__site=site, opened=now)
    ids_of: dict[Topic, list[int]] = defaultdict(list)
    for pk, crew_id, kind in opened.values_list("pk", "crew", "kind"):
        ids_of[Topic(crew_id, SEVERITIES[kind])].append(pk)
    recipients = recipients_by_topic(ids_of)
    digests: dict[outbox.Recipient, list[int]] = defaultdict(list)
    for topic, ids in ids_of.items():
        for recipient in recipients[topic]:
            if by_email or recipient.transport != Channel.Transport.EMAIL:
                digests[recipient] += ids
    for recipient, ids in digests.items():
        outbox.add_to_digest("alerts", recipient, ids)
