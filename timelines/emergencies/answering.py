"""Someone takes an emergency, and closes it with an outcome."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from core import prepared
from core.aggregates import count_of
from core.errors import Refusal
from fleet.access import Permission, is_admin, may, may_read, prepared_for_login, supervised_records
from fleet.models import AuditEntry
from timelines.emergencies.escalation import raise_alarm
from timelines.models.alerts import Alert, Alerts
from timelines.models.emergencies import Emergency


def to_answer(user: User) -> Alerts:
    """The alerts of the user's crews, and the emergencies that were escalated to them."""
    return _sent_to(user) if may(user, Permission.SUPERVISE) else Alert.objects.none()


def count_unanswered(user: User) -> int:
    """How many of the alerts `to_answer` are open, and have been taken by nobody."""
    return sum(_unanswered_count(user)) if may(user, Permission.SUPERVISE) else 0


@prepared_for_login
def _unanswered_count(user: User) -> QuerySet[Alert, int]:
    """Every page asks."""
    return count_of(_sent_to(user).unanswered())


def _sent_to(user: User) -> Alerts:
    if is_admin(user):
        return Alert.objects.all()
    return Alert.objects.filter(supervised_records(user) | Q(pk__in=_escalated_to(user.pk)))


def to_follow(user: User) -> Alerts:
    """As `to_answer`, but a service token of all sites also gets those of no crew, such as a spare watch's call."""
    return Alert.objects.all() if may_read(user, Permission.ADMINISTER) else to_answer(user)


@prepared.subquery
def _escalated_to(user_id: int) -> QuerySet[Emergency, int]:
    return Emergency.objects.filter(told=user_id).values_list("alert", flat=True)


@transaction.atomic
def take(user: User, alert: Alert) -> None:
    """Stop the escalation, and tell the others who is seeing to it."""
    if Alert.objects.filter(pk=alert.pk).acknowledge(user.username):
        _log(user, alert, "taken")
        return
    alert.refresh_from_db()
    if alert.closed:
        raise Refusal(_("This emergency is already closed."))
    if alert.acknowledged_by != user.username:
        raise Refusal(_("%(name)s has already taken this emergency.") % {"name": alert.acknowledged_by})


@transaction.atomic
def hand_back(user: User, alert: Alert) -> None:
    """Whoever took it cannot see to it after all, so the chain is told again."""
    taken = Alert.objects.open().filter(pk=alert.pk, acknowledged__isnull=False)
    if taken.update_now(acknowledged=None, acknowledged_by=""):
        _log(user, alert, "handed back")
        raise_alarm(alert.emergency)


@transaction.atomic
def close(user: User, alert: Alert, outcome: str, note: str) -> None:
    still_open = Alert.objects.open().filter(pk=alert.pk)
    still_open.acknowledge(user.username)
    if not still_open.update_now(closed=timezone.now(), closed_by=user.username, ending=outcome, note=note):
        raise Refusal(_("This emergency is already closed."))
    _log(user, alert, f"closed, {outcome}")


def _log(user: User, alert: Alert, what: str) -> None:
    AuditEntry.record(user, AuditEntry.Action.ALERT, f"{alert.kind} {alert.pk}: {what}", worker=alert.worker)
