"""By which channels people want to hear of alerts."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet

from core import outbox
from core.models import Channel, Severity
from fleet.access import admin_logins


class Topic(NamedTuple):
    """What decides who hears of an ordinary alert."""

    crew_id: int | None
    severity: int


def recipients_by_topic(topics: Collection[Topic]) -> dict[Topic, list[outbox.Recipient]]:
    """The crew's supervisors and the webhooks, each once. The number of queries does not grow with the crews."""
    if not topics:
        return {}
    supervisors = User.objects.filter(crews__in={topic.crew_id for topic in topics})
    ids_by_crew: dict[int | None, list[int]] = defaultdict(list)
    for crew_id, user_id in supervisors.values_list("crews", "pk"):
        ids_by_crew[crew_id].append(user_id)
    supervisors = supervisors.distinct()
    within_reach = reachable(supervisors)

    found = {}
    for severity in {topic.severity for topic in topics}:
        by_user = defaultdict(list)
        for recipient in alert_recipients(supervisors, severity):
            by_user[recipient.user_id].append(recipient)
        webhooks = alert_webhooks(severity)
        admins = alert_recipients(admin_logins(), severity)
        for topic in (topic for topic in topics if topic.severity == severity):
            user_ids = ids_by_crew[topic.crew_id]
            recipients = [recipient for user_id in user_ids for recipient in by_user[user_id]] + webhooks
            if within_reach.isdisjoint(user_ids):  # the admins stand in, but not for a supervisor who merely wants less
                recipients += admins
            found[topic] = list(dict.fromkeys(recipients))
    return found


def alert_recipients(
    users: QuerySet[User], severity: int, *, leave_out_failing: bool = False
) -> list[outbox.Recipient]:
    """Every channel by which these logins want alerts of this severity. Email is one until they choose otherwise."""
    active = users.filter(is_active=True)
    channels = defaultdict(list)
    for channel in Channel.objects.filter(user__in=active).defer("sealed"):
        channels[channel.user_id].append(channel)
    recipients = []
    for user_id, address, chosen_language in active.values_list("pk", "email", "preferences__language"):
        language = chosen_language or settings.LANGUAGE_CODE
        wants_email = True
        for channel in channels[user_id]:
            wanted = channel.least_severity <= severity and not (leave_out_failing and channel.failing)
            if channel.transport == Channel.Transport.EMAIL:
                wants_email = wanted
            elif wanted:
                recipients.append(outbox.by_channel(channel, language))
        if wants_email:
            recipients += outbox.by_email(address, language, user_id)
    return recipients


def reachable(users: QuerySet[User]) -> set[int | None]:
    """The ids of the logins that an emergency would reach. A channel that is failing is tried, but not counted on."""
    recipients = alert_recipients(users, Severity.EMERGENCY, leave_out_failing=True)
    return {recipient.user_id for recipient in recipients}


def alert_webhooks(severity: int) -> list[outbox.Recipient]:
    wanting = Channel.objects.filter(transport=Channel.Transport.WEBHOOK, least_severity__lte=severity)
    return [outbox.by_channel(channel, settings.LANGUAGE_CODE) for channel in wanting]
