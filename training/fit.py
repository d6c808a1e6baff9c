"""The unsure share by date and kind of watch. A rise shows that the model has stopped fitting."""

from datetime import date, timedelta
from time import monotonic

from django.utils import timezone

from core.clock import DAY, dates
from fleet.models import Device
from recognition.bouts import UNSURE
from timelines.models import Shift
from training.models import DayFit

SHOWN = timedelta(days=90)


def unsure_shares() -> dict[str, dict[date, float]]:
    """By kind of watch, the most used first."""
    shares: dict[str, dict[date, float]] = {}
    for day, kinds in DayFit.objects.order_by("date").values_list("date", "kinds"):
        for kind, (unsure, judged) in kinds.items():
            shares.setdefault(kind, {})[day] = unsure / judged
    return dict(sorted(shares.items(), key=lambda item: (-len(item[1]), item[0])))


def add_up_stale_dates(for_s: float = float("inf")) -> None:
    last, until = timezone.now().date() + DAY, monotonic() + for_s  # some sites are a date ahead of UTC
    if not DayFit.objects.filter(date=last).exists():
        DayFit.objects.bulk_create((DayFit(date=day) for day in dates(last - SHOWN, last)), ignore_conflicts=True)
        DayFit.objects.filter(date__lt=last - SHOWN).delete()
    stale = list(DayFit.objects.filter(stale=True).order_by("-date").values_list("date", flat=True))
    kind_of = dict(Device.objects.values_list("pk", "kind")) if stale else {}
    for day in stale:
        row = DayFit.objects.filter(date=day)
        row.update(stale=False)  # first, so that a summary stored meanwhile makes it stale again
        row.update(kinds=_add_up(day, kind_of))
        if monotonic() > until:
            return


def _add_up(day: date, kind_of: dict[int, str]) -> dict[str, list[int]]:
    kinds: dict[str, list[int]] = {}
    for recorded, device_ids in Shift.objects.filter(day__date=day).order_by().values_list("recorded", "device_ids"):
        unsure = recorded.get(str(UNSURE), 0)
        judged = unsure + sum(seconds for code, seconds in recorded.items() if int(code) >= 0)
        worn = {kind_of.get(device_id, "") for device_id in device_ids}
        if judged and len(worn) == 1:  # a summary cannot say which of two kinds was unsure
            sums = kinds.setdefault(worn.pop(), [0, 0])
            sums[:] = sums[0] + unsure, sums[1] + judged
    return kinds
