"""The account of one shift, which the shift page and the worker page both show."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from dashboard.supervise.timeline import picture_of
from fleet.models import Device
from registry.activities import State, legend, work_first
from registry.models import Activity, ModelVersion
from timelines.alerts.limits import dates_of, limits_on
from timelines.models import Shift
from timelines.models.corrections import Correction
from timelines.sequences import BoutArrays, counted_bouts, time_without_a_break

WORK_AND_TRAVEL = (Activity.Kind.WORK, Activity.Kind.TRAVEL)


@dataclass
class Total:
    state: State
    seconds: int
    share: float
    range_s: tuple[int, int] | None  # low and high
    bouts: int = 0
    usual_s: float = 0
    longest_s: int = 0

    @property
    def shown_range_s(self) -> tuple[int, int] | None:
        """The range widened to the whole minutes that a page prints, so that what is printed still holds the truth."""
        if not self.range_s:
            return None
        low, high = self.range_s
        return (low if low < 60 else low // 60 * 60, high if high < 60 else math.ceil(high / 60) * 60)


def account_of(shift: Shift, now: datetime) -> dict[str, Any]:
    """The context of `supervise/account.html`."""
    site = shift.day.worker.site
    states = legend()
    seconds = shift.totals(now)
    bouts = BoutArrays.of(shift, now)
    corrections = list(Correction.objects.filter(worker=shift.day.worker_id).during(shift.start, shift.end))
    limits = limits_on(site.pk, *dates_of(shift, site, now))
    pauses = [code for code, state in states.items() if state.kind == Activity.Kind.OTHER]
    unbroken_s = time_without_a_break(shift, bouts, pauses, limits.break_min * 60).longest_s
    totals = _totals(states, seconds, bouts, shift)
    return {
        "shift": shift,
        "running": shift.day.rostered and shift.start <= now < shift.end,
        "length_s": sum(seconds.values()),
        "work_and_travel_s": sum(total.seconds for total in totals if total.state.kind in WORK_AND_TRAVEL),
        "worn_share": worn_share([shift], now),
        "unbroken_s": unbroken_s,
        "over_limit": shift.day.rostered and unbroken_s >= limits.work_min * 60,
        "largest_s": max(seconds.values()),
        "limits": limits,
        "totals": totals,
        "has_ranges": any(total.range_s for total in totals),
        "watches": Device.objects.filter(pk__in=shift.device_ids),
        "versions": list(ModelVersion.objects.filter(pk__in=shift.version_ids).select_related("checked")),
        "corrections": corrections,
        "picture": picture_of(shift, states, corrections, now),
        "data_id": f"timeline-{shift.pk}",
    }


def worn_share(shifts: list[Shift], now: datetime) -> float | None:
    """The share of the shifts so far for which a worn watch sent samples. No correction changes it."""
    length_s = sum(sum(shift.totals(now).values()) for shift in shifts)
    return sum(shift.worn_s for shift in shifts) / length_s if length_s else None


def _totals(states: dict[int, State], seconds: dict[int, int], bouts: BoutArrays, shift: Shift) -> list[Total]:
    """The activities that occurred or may have, then all four non-activities."""
    counted = counted_bouts(bouts)
    length_s = sum(seconds.values()) or 1
    ranges = shift.ranges()
    totals = []
    for state in work_first(states.values()):
        own_s = seconds.get(state.code, 0)
        total = Total(state, own_s, own_s / length_s, ranges.get(state.code))
        if (lengths := counted.get(state.code)) is not None:
            total.bouts = len(lengths)
            total.usual_s = float(np.median(lengths))
            total.longest_s = int(lengths.max())
        if own_s or state.code < 0 or (total.range_s and total.range_s[1]):
            totals.append(total)
    return totals
