"""Scheduled reports. When a period is over, each recipient's email goes into the outbox, once."""

from datetime import date, time

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from core import outbox
from core.clock import DAY, on_wall
from core.models import Message
from fleet.access import supervised_sites
from fleet.models import Site
from timelines.models.reports import Period, ReportSchedule
from timelines.reports import Question

SEND_AT = time(9)  # by then the period's last night shift has ended


def schedule(owner: User, asked: Question, period: str, recipients: list[str], language: str) -> ReportSchedule:
    """Order a report. The first to go out is the period that is now running."""
    return owner.report_schedules.create(
        recipients=recipients,
        language=language,
        period=period,
        by=asked.by,
        site=asked.site,
        crew=asked.crew,
        worker=asked.worker,
        next_first=Period(period).around(timezone.localdate())[0],
    )


def question_of(order: ReportSchedule, first: date) -> Question:
    """What the schedule asks for in the period that begins on this date."""
    return Question(*Period(order.period).around(first), order.by, order.site, order.crew, order.worker)


def send_day(order: ReportSchedule) -> date:
    """The date on which its next period goes out."""
    return order.next_dates()[1] + DAY


def queue_due() -> None:
    """Queue one period of each schedule, so that a site that was down catches up over the next turns."""
    if not settings.EMAIL_ENABLED:
        return
    for order in ReportSchedule.objects.select_related("owner", "site", "crew__site", "worker__site"):
        if _is_due(order):
            _queue(order)


def latest_messages(order: ReportSchedule) -> QuerySet[Message]:
    """The emails of the last period that was queued: one for each recipient."""
    last_first = Period(order.period).around(order.next_first - DAY)[0]
    return Message.objects.filter(kind="report", topic=_topic(order, last_first)).order_by("pk")


def _is_due(order: ReportSchedule) -> bool:
    """Whether it is time at every site that the report covers."""
    if send_day(order) > timezone.localdate() + DAY:  # in no time zone yet
        return False
    zones = [site.zone for site in _sites_of(order)] or [timezone.get_default_timezone()]
    return all(on_wall(send_day(order), SEND_AT, zone) <= timezone.now() for zone in zones)


def _sites_of(order: ReportSchedule) -> list[Site]:
    if within := order.crew or order.worker:
        return [within.site]
    return [order.site] if order.site else list(supervised_sites(order.owner))


@transaction.atomic
def _queue(order: ReportSchedule) -> None:
    first = order.next_first
    if ReportSchedule.objects.filter(pk=order.pk, next_first=first).update(next_first=send_day(order)):
        recipients = [to for address in order.recipients for to in outbox.by_email(address, order.language)]
        outbox.send("report", recipients, topic=_topic(order, first), schedule_id=order.pk, first=first.isoformat())


def _topic(order: ReportSchedule, first: date) -> str:
    return f"{order.pk} {first}"
