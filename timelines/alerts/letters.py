from collections import Counter
from typing import Any

from django.conf import settings
from django.urls import reverse
from django.utils.translation import ngettext

from core import outbox
from core.models import Channel, Message
from fleet.access import supervised_records
from timelines.alerts.wording import explanation, who
from timelines.models.alerts import Alert


@outbox.kind("alerts")
def new_alerts(message: Message) -> outbox.Letter | None:
    """A digest. A person hears of those alerts that are still unanswered, and still theirs to see."""
    alerts = Alert.objects.filter(pk__in=message.details["ids"]).select_related("worker__site", "device", "crew")
    if message.transport == Channel.Transport.WEBHOOK:
        facts = [_facts(alert) for alert in alerts.order_by("pk")]
        return outbox.Letter("", "", event="alerts.opened", facts={"alerts": facts}) if facts else None
    if not message.user or not message.user.is_active:
        return None
    theirs = list(alerts.unanswered().filter(supervised_records(message.user)).order_by("worker__sort_key", "pk"))
    if not theirs:
        return None
    subject = ngettext("Broomline: %(count)d new alert", "Broomline: %(count)d new alerts", len(theirs))
    counts = Counter(alert.get_kind_display() for alert in theirs)
    return outbox.Letter(
        subject=subject % {"count": len(theirs)},
        body="\n\n".join(f"{who(alert)}: {alert.get_kind_display()}\n{explanation(alert)}" for alert in theirs),
        brief="\n".join(f"{kind}: {count}" for kind, count in counts.items()),
        link=settings.SITE_URL + reverse("alerts"),
    )


def _facts(alert: Alert) -> dict[str, Any]:
    """No name and no place: a program that may know them reads them from the API."""
    return {
        "id": alert.pk,
        "kind": alert.kind,
        "severity": alert.severity.name.lower(),
        "opened": alert.opened,
        "staff_number": alert.worker and alert.worker.staff_number,
        "crew_id": alert.crew_id,
        "url": settings.SITE_URL + alert.get_absolute_url(),
    }
