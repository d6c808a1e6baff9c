"""Making and withdrawing corrections. Summaries follow in the same transaction."""

from datetime import datetime

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from core.clock import to_second
from core.errors import Refusal
from fleet.models import AuditEntry, Worker
from registry.models import Activity
from timelines import summaries
from timelines.models import Day
from timelines.models.corrections import Correction
from timelines.reading import readable_spans
from timelines.seconds import worker_timeline


@transaction.atomic
def correct(user: User, worker: Worker, start: datetime, end: datetime, activity: Activity, reason: str) -> Correction:
    """Lay the user's word over a stretch of the worker's record, and log it."""
    check_impartial(user, worker)
    check_stretch(user, worker, start, end)
    if not reason.strip():
        raise Refusal(_("Give a reason. The worker will read it."))
    correction = Correction.objects.create(
        worker=worker,
        start=start,
        end=end,
        activity=activity,
        reason=reason,
        author=user.username,
        model_said=time_by_state(worker, start, end, corrected=False),
    )
    AuditEntry.record(
        user, AuditEntry.Action.CORRECT, f"{describe(worker, start, end)}: {activity.name}", worker=worker
    )
    _summarise_again(correction)
    return correction


@transaction.atomic
def withdraw(user: User, correction: Correction) -> None:
    """Withdraw a correction. It stays on the worker's record, but no longer counts and is no longer learnt from."""
    worker = correction.worker
    check_impartial(user, worker)
    if not may_read(user, correction):
        raise Refusal(_("That time is not in a shift that you may read."))
    if Correction.objects.select_for_update().filter(pk=correction.pk).exists():
        correction.withdrawn = timezone.now()
        correction.withdrawn_by = user.username
        correction.save(update_fields=["withdrawn", "withdrawn_by"])
        detail = f"{describe(worker, correction.start, correction.end)}: correction"
        AuditEntry.record(user, AuditEntry.Action.WITHDRAW, detail, worker=worker)
        _summarise_again(correction)


def may_read(user: User, correction: Correction) -> bool:
    return bool(readable_spans(user, correction.worker, correction.start, correction.end))


def check_impartial(user: User, worker: Worker) -> None:
    """Refuse a user who would judge their own record."""
    if worker.user_id == user.pk:
        raise Refusal(_("This is your own record, so another supervisor or an admin must do that."))


def check_stretch(user: User, worker: Worker, start: datetime, end: datetime) -> None:
    """Refuse a stretch that is empty, lies ahead, or is not wholly the user's to read."""
    if to_second(end) <= to_second(start):
        raise Refusal(_("The end must be after the start."))
    if end > timezone.now():
        raise Refusal(_("That time has not come yet."))
    if readable_spans(user, worker, start, end) != [(to_second(start), to_second(end))]:
        raise Refusal(_("That time is not in a shift that you may read."))


def time_by_state(worker: Worker, start: datetime, end: datetime, *, corrected: bool) -> dict[str, int]:
    """Seconds by state code."""
    timeline = worker_timeline(worker.pk, to_second(start), to_second(end), corrected=corrected)
    codes, seconds = np.unique(timeline.seconds["activity"], return_counts=True)
    return dict(zip(map(str, codes.tolist()), seconds.tolist(), strict=True))


def describe(worker: Worker, start: datetime, end: datetime) -> str:
    """A stretch on the worker's clock, for the log."""
    zone = worker.site.zone
    return f"{start.astimezone(zone):%Y-%m-%d %H:%M:%S}–{end.astimezone(zone):%H:%M:%S}"


def _summarise_again(correction: Correction) -> None:
    days = Day.objects.during(correction.worker, correction.start, correction.end)
    days.mark_stale()
    while summaries.summarise_due_days(among=days):
        pass
