"""New alerts by email: one message for each crew."""

import logging
from smtplib import SMTPRecipientsRefused

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import send_mail
from django.db import transaction
from django.utils.translation import ngettext

from timelines.alerts.wording import explanation
from timelines.models.alerts import Alert

log = logging.getLogger(__name__)


def email_new_alerts() -> None:
    """What cannot be sent is tried again at the next check, for as long as the alert is open and unanswered."""
    due = Alert.objects.unanswered().filter(email_due=True)
    for crew_id in set(due.values_list("crew", flat=True)):
        with transaction.atomic():
            theirs = due.filter(crew=crew_id).select_related("worker__site").order_by("worker__name", "pk")
            alerts = list(theirs.select_for_update(skip_locked=True, of=["self"]))
            claimed = Alert.objects.filter(pk__in=[alert.pk for alert in alerts])
            claimed.update(email_due=False)
        try:
            if alerts:
                _send(alerts, _recipients(crew_id))
        except OSError as error:
            claimed.update(email_due=True)
            log.warning("Alerts could not be emailed: %s", error)
            if not isinstance(error, SMTPRecipientsRefused):
                return  # the server is down, and each further try would wait for it


def _recipients(crew_id: int | None) -> list[str]:
    """The crew's supervisors or, where none has an address, the admins."""
    reachable = User.objects.filter(is_active=True).exclude(email="").values_list("email", flat=True)
    return list(reachable.filter(crews__in=[crew_id]) or reachable.filter(is_superuser=True))


def _send(alerts: list[Alert], recipients: list[str]) -> None:
    subject = ngettext("Broomline: %(count)d new alert", "Broomline: %(count)d new alerts", len(alerts))
    parts = [f"{a.worker.name} ({a.worker.staff_number}): {a.get_kind_display()}\n{explanation(a)}" for a in alerts]
    send_mail(subject % {"count": len(alerts)}, "\n\n".join([*parts, f"{settings.SITE_URL}/alerts/"]), None, recipients)
