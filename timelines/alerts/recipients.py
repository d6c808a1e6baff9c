"""By which channels people want to hear of alerts."""

from collections import defaultdict

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet

from core import outbox
from core.models import Channel, Severity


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
