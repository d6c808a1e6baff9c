"""Unsure time: its share by date and kind of watch, and why a shift has much of it."""

from collections import Counter
from datetime import date, timedelta
from enum import StrEnum
from math import inf

from django.db.models import Q
from django.utils import timezone

from core import jobs
from core.clock import DAY, dates
from core.models import Jobs, Priority
from core.models.jobs import prepared_marking
from fleet.models import Device
from recognition.bouts import UNSURE
from registry.models import ModelVersion
from timelines.models import Shift
from training.guide import too_few_for
from training.models import UnsureTime

SHOWN = timedelta(days=90)
MOSTLY = 0.5
WORSE_KIND = 2  # times the unsure share of the other kinds of watch


class UnsureCause(StrEnum):
    """Why a shift is mostly unsure."""

    FORMER_MODEL = "former model"
    TOO_FEW_LABELS = "too few labels"
    OTHER_PEOPLE = "other people"  # the model saw no labels of this site
    KIND_OF_WATCH = "kind of watch"
    THIS_WORKER = "this worker"


def unsure_share(shift: Shift) -> float:
    return int(shift.recorded.get(str(UNSURE), 0)) / max(_answered_seconds(shift.recorded), 1)


def likely_cause(shift: Shift) -> UnsureCause:
    version = ModelVersion.objects.filter(pk__in=shift.version_ids, active=True).defer("scores").first()
    if not version:
        return UnsureCause.FORMER_MODEL
    if len(too_few_for(version)) > MOSTLY * len(version.labels):
        return UnsureCause.TOO_FEW_LABELS
    if not version.trained_on or not version.trained_on["people"]:
        return UnsureCause.OTHER_PEOPLE
    return UnsureCause.KIND_OF_WATCH if _kind_fits_badly(shift) else UnsureCause.THIS_WORKER


def _kind_fits_badly(shift: Shift) -> bool:
    """Whether, on the shift's date, its kind of watch had a far larger unsure share than any other kind."""
    own_kinds = set(Device.objects.filter(pk__in=shift.device_ids).values_list("kind", flat=True))
    sums = UnsureTime.objects.filter(date=shift.day.date).values_list("kinds", flat=True).first() or {}
    shares = {kind: unsure_s / answered_s for kind, (unsure_s, answered_s) in sums.items()}
    own = [share for kind, share in shares.items() if kind in own_kinds]
    others = [share for kind, share in shares.items() if kind not in own_kinds]
    return bool(own and others and max(own) > WORSE_KIND * max(others))


def unsure_shares() -> dict[str, dict[date, float]]:
    """Each date's unsure share, by kind of watch, the most used kind first."""
    shares: dict[str, dict[date, float]] = {}
    for day, kinds in UnsureTime.objects.order_by("date").values_list("date", "kinds"):
        for kind, (unsure_s, answered_s) in kinds.items():
            shares.setdefault(kind, {})[day] = unsure_s / answered_s
    return {kind: shares[kind] for kind in sorted(shares, key=lambda kind: (-len(shares[kind]), kind))}


def _answered_seconds(recorded: dict[str, int]) -> int:
    """Of a shift's seconds by state code, those that are an activity or unsure."""
    return sum(seconds for code, seconds in recorded.items() if int(code) >= 0 or int(code) == UNSURE)


def date_changed(day: date) -> None:
    _mark_date(Priority.BACKLOG, day)


@prepared_marking
def _mark_date(day: date) -> Jobs[UnsureTime]:
    # This runs for every summary, so it writes nothing while the date is waiting anyway.
    return UnsureTime.objects.filter(Q(due=None) | Q(claim__isnull=False), date=day)


def add_up_due_dates(seconds: float = inf) -> None:
    last = timezone.now().date() + DAY  # some sites are a date ahead of UTC
    if not UnsureTime.objects.filter(date=last).exists():
        newest_first = sorted(dates(last - SHOWN, last), reverse=True)
        UnsureTime.objects.bulk_create((UnsureTime(date=day) for day in newest_first), ignore_conflicts=True)
        UnsureTime.objects.filter(date__lt=last - SHOWN).delete()
    # Today goes stale again at once on a busy site, so only what is due now gets a turn.
    due = list(UnsureTime.objects.due_now().values_list("pk", flat=True))
    jobs.work_through(UnsureTime.objects.filter(pk__in=due, due__lte=timezone.now()), _add_up, seconds)


def _add_up(row: UnsureTime) -> None:
    shifts = list(Shift.objects.filter(day__date=row.date).order_by().values_list("recorded", "device_ids"))
    kind_of = dict(Device.objects.values_list("pk", "kind")) if shifts else {}
    unsure_s: Counter[str] = Counter()
    answered_s: Counter[str] = Counter()
    for recorded, device_ids in shifts:
        kinds = {kind_of.get(device_id, "") for device_id in device_ids}
        if len(kinds) == 1:  # a summary cannot say which of two kinds was unsure
            kind = kinds.pop()
            unsure_s[kind] += recorded.get(str(UNSURE), 0)
            answered_s[kind] += _answered_seconds(recorded)
    sums = {kind: [unsure_s[kind], seconds] for kind, seconds in answered_s.items() if seconds}
    # Stored even if the date went stale meanwhile, or today's would never be.
    UnsureTime.objects.filter(pk=row.pk).update(kinds=sums)
