"""Telling one step of the chain after another, and then everyone again, until someone takes the emergency."""

from datetime import date, datetime, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from core import outbox
from core.models import Message, Priority, Severity
from fleet.access import Permission, admin_logins, may
from fleet.models import Worker
from fleet.plans import plan_days, working_day
from timelines.alerts.recipients import alert_recipients, alert_webhooks, reachable
from timelines.emergencies.chain import chain_of, people_of
from timelines.models.alerts import Alert
from timelines.models.emergencies import Emergency

FIRST_REMINDER_AFTER = timedelta(minutes=5)


def raise_alarm(emergency: Emergency) -> None:
    """Begin at the chain's first step. The messages are queued in the caller's transaction."""
    emergency.next_step = 0
    due = _take_step(emergency, raised=timezone.now())
    state = {"next_step": emergency.next_step, "due": due, "priority": Priority.LIVE, "claim": None, "tries": 0}
    Emergency.objects.filter(pk=emergency.pk).update(**state)
    outbox.send("alerts", alert_webhooks(Severity.EMERGENCY), urgent=True, ids=[emergency.alert_id])


@transaction.atomic
def escalate(emergency: Emergency) -> None:
    """The job: tell the next people, unless someone has taken the emergency."""
    alert = emergency.alert
    if alert.acknowledged or alert.closed:
        return
    due = _take_step(emergency, raised=alert.changed_at)
    if not emergency.finish(next_step=emergency.next_step, due=due):
        transaction.set_rollback(True)


def pass_on_undelivered() -> None:
    """Do not wait for an answer to a step whose every message has failed."""
    now = timezone.now()
    waiting = Emergency.objects.filter(due__gt=now, claim=None, alert__acknowledged=None, alert__closed=None)
    for emergency in waiting.select_related("alert__worker__site"):
        if emergency.next_step >= len(chain_of(emergency.alert.site)):
            continue  # only reminders are left
        to_people = messages_about(emergency.alert).exclude(user=None)  # a webhook is no step of the chain
        if not to_people.filter(created__gte=emergency.alert.changed_at, error="").exists():
            waiting.filter(pk=emergency.pk, next_step=emergency.next_step).update(due=now)


def messages_about(alert: Alert) -> QuerySet[Message]:
    """The messages that tell people and webhooks of this emergency."""
    to_people = Q(kind="emergency", details__alert_id=alert.pk)
    to_webhooks = Q(kind="alerts", priority=Priority.LIVE, details__ids=[alert.pk])
    return Message.objects.filter(to_people | to_webhooks, created__gte=alert.opened)


def crew_on(worker: Worker, day: date) -> int | None:
    """The id of the worker's crew on that working day."""
    [plan] = plan_days(worker, day, day)
    return plan.crew_id


def _take_step(emergency: Emergency, raised: datetime) -> datetime:
    """Tell the next step that a message can reach, advance `next_step`, and say when the one after is due.

    `raised` is when the alarm last began, by the server's clock: the device's may be days slow.
    """
    alert = emergency.alert
    now = timezone.now()
    steps = chain_of(alert.site)
    crew_ids = [alert.crew_id]
    if next_wearer := emergency.next_wearer():
        crew_ids.append(crew_on(next_wearer, working_day(next_wearer, now)))
    told_now: list[outbox.Recipient] = []
    while emergency.next_step < len(steps):
        step = steps[emergency.next_step]
        emergency.next_step += 1
        # A foreman who calls for help is not the one to answer it.
        people = people_of(step, crew_ids).exclude(worker__in=[alert.worker_id] if alert.worker_id else [])
        emergency.told.add(*people)
        recipients = [to for to in alert_recipients(people, Severity.EMERGENCY) if to not in told_now]
        outbox.send("emergency", recipients, urgent=True, alert_id=alert.pk)
        told_now += recipients
        if step.wait_min and reachable(people) & {to.user_id for to in recipients}:
            return now + timedelta(minutes=step.wait_min)

    # Past the end of the chain, everyone is told again, and the admins too, less and less often.
    still_answering = [user.pk for user in emergency.told.all() if may(user, Permission.SUPERVISE)]
    everyone = User.objects.filter(Q(pk__in=still_answering) | Q(pk__in=admin_logins()))
    if alert.worker_id:
        everyone = everyone.exclude(worker=alert.worker_id)
    recipients = [to for to in alert_recipients(everyone, Severity.EMERGENCY) if to not in told_now]
    outbox.send("emergency", recipients, urgent=True, alert_id=alert.pk)
    return now + max(FIRST_REMINDER_AFTER, (now - raised) / 2)
