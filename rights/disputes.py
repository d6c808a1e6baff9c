"""A worker contests a stretch, and somebody else decides."""

from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from core.errors import Refusal
from fleet.access import own_records, supervised_records
from fleet.models import AuditEntry
from registry.models import Activity
from rights.models import Dispute
from timelines import corrections
from timelines.models import Day
from timelines.models.corrections import Correction

Action = AuditEntry.Action


def decidable_by(user: User) -> QuerySet[Dispute]:
    """The disputes of the user's crews, but never their own."""
    own_days = Day.objects.filter(own_records(user))  # as a subquery, it spares an admin the day of each dispute
    return Dispute.objects.filter(supervised_records(user, "day__")).exclude(day__in=own_days)


@transaction.atomic
def open_dispute(user: User, day: Day, start: datetime, end: datetime, activity: Activity, reason: str) -> Dispute:
    """Store the worker's word on a stretch, with what the record said. The same open dispute again adds nothing."""
    worker = day.worker
    _check_own(user, day)
    corrections.check_stretch(user, worker, start, end)
    said = corrections.time_by_state(worker, start, end, corrected=True)
    dispute, is_new = day.disputes.filter(state=Dispute.State.OPEN).get_or_create(
        day=day, start=start, end=end, activity=activity, reason=reason, defaults={"record_said": said}
    )
    if is_new:
        _log(user, Action.DISPUTE, dispute, activity.name)
    return dispute


@transaction.atomic
def uphold(user: User, dispute: Dispute, answer: str = "") -> None:
    """Close the dispute in the worker's favour. What they said becomes a correction, and so training data."""
    worker = dispute.day.worker
    reason = answer.strip() or dispute.reason
    _close(user, dispute, Dispute.State.UPHELD, answer)
    correction = corrections.correct(user, worker, dispute.start, dispute.end, dispute.activity, reason)
    Dispute.objects.filter(pk=dispute.pk).update(correction=correction)


@transaction.atomic
def reject(user: User, dispute: Dispute, answer: str) -> None:
    """Close the dispute and leave the record as it is. The worker is owed an answer."""
    corrections.check_impartial(user, dispute.day.worker)
    if not answer.strip():
        raise Refusal(_("Say why the dispute is not upheld. The worker will read it."))
    _close(user, dispute, Dispute.State.REJECTED, answer)


@transaction.atomic
def take_back(user: User, dispute: Dispute) -> None:
    """Close the dispute at the worker's own wish."""
    _check_own(user, dispute.day)
    _close(user, dispute, Dispute.State.WITHDRAWN, "")


@transaction.atomic
def withdraw_correction(user: User, correction: Correction) -> bool:
    """Withdraw a correction, and reopen any dispute that it upheld. Says whether there was one."""
    corrections.withdraw(user, correction)
    undecided = {"state": Dispute.State.OPEN, "answer": "", "decided": None, "decided_by": "", "correction": None}
    return bool(Dispute.objects.filter(correction=correction).update(**undecided))


def _check_own(user: User, day: Day) -> None:
    if day.worker.user_id != user.pk:
        raise Refusal(_("Only the worker can dispute their record."))


def _close(user: User, dispute: Dispute, state: Dispute.State, answer: str) -> None:
    still_open = Dispute.objects.filter(pk=dispute.pk, state=Dispute.State.OPEN)
    if not still_open.update(state=state, answer=answer, decided=timezone.now(), decided_by=user.username):
        raise Refusal(_("This dispute is already closed."))
    if state == Dispute.State.WITHDRAWN:
        _log(user, Action.WITHDRAW, dispute, "dispute")
    else:
        _log(user, Action.DECIDE, dispute, state.value)


def _log(user: User, action: AuditEntry.Action, dispute: Dispute, what: str) -> None:
    worker = dispute.day.worker
    stretch = corrections.describe(worker, dispute.start, dispute.end)
    AuditEntry.record(user, action, f"{stretch}: {what}", worker=worker)
