"""Scheduled reports. When a period is over, each recipient's email goes into the outbox, once."""

from datetime import date

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from core import outbox
from timelines.models.reports import Period, ReportSchedule, Schedule
from timelines.reports import Question


def schedule(owner: User, asked: Question, period: str, recipients: list[str], language: str) -> ReportSchedule:
    """Order a report. The first to go out is the period that is now running, at any of its sites."""
    order = ReportSchedule(
        owner=owner,
        recipients=recipients,
        language=language,
        period=period,
        by=asked.by,
        site=asked.site,
        crew=asked.crew,
        worker=asked.worker,
    )
    today = min((site.today() for site in order.covered_sites()), default=timezone.localdate())
    order.next_first, _last = Period(period).around(today)
    start(order)
    return order


def question_of(order: ReportSchedule, first: date) -> Question:
    """What the schedule asks for in the period that begins on this date."""
    return Question(*Period(order.period).around(first), order.by, order.site, order.crew, order.worker)


def start(order: Schedule) -> None:
    """Save a new schedule, as a job that is due when its first period goes out."""
    order.due = order.send_time()
    order.save()


@transaction.atomic
def queue_next(order: Schedule) -> None:
    """Queue the emails of the period that is over, and move on to the next. A site that was down so catches up.

    A schedule can be claimed early: after an upgrade, or if its sites or their time zones have changed. It then waits.
    """
    send_time = order.send_time()
    if send_time > timezone.now():
        order.finish(due=send_time)
        return
    first = order.next_first
    order.next_first = order.send_day()
    if order.finish(next_first=order.next_first, due=order.send_time()):
        recipients = [to for address in order.recipients for to in outbox.by_email(address, order.language)]
        topic = order.topic(first)
        outbox.send(order.message_kind, recipients, topic=topic, schedule_id=order.pk, first=first.isoformat())
