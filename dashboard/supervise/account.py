"""The account of one shift, which the shift page and the worker page both show."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from dashboard.supervise.timeline import timeline_data
from fleet.models import Device
from registry.activities import State, legend
from registry.models import Activity, ModelVersion
from timelines.alerts.limits import dates_of, limits_on
from timelines.models import Shift
from timelines.models.corrections import Correction
from timelines.sequences import BoutArrays, counted_bouts, time_without_a_break


@dataclass
class Total:
    state: State
    seconds: int
    share: float
    range_s: tuple[int, int] | None  # low and high
    bouts: int = 0
    usual_s: float = 0
    longest_s: int = 0


def account_of(shift: Shift, now: datetime) -> dict[str, Any]:
    states, seconds, sequence = legend(), shift.totals(now), BoutArrays.of(shift, now)
    versions = list(ModelVersion.objects.filter(pk__in=shift.version_ids).select_related("checked"))
    corrections = list(Correction.objects.filter(worker=shift.day.worker_id).during(shift.start, shift.end))
    limits = limits_on(shift.day.worker.site_id, *dates_of(shift, shift.day.worker.site, now))
    pauses = [code for code, state in states.items() if state.kind == Activity.Kind.OTHER]
    totals = _totals(states, seconds, sequence, shift)
    stretch_s = time_without_a_break(shift, sequence, pauses, limits.break_min * 60).longest_s
    return {
        "shift": shift,
        "running": shift.day.rostered and shift.start <= now < shift.end,
        "length_s": sum(seconds.values()),
        "work_s": seconds_of_kind(seconds, states, Activity.Kind.WORK),
        "travel_s": seconds_of_kind(seconds, states, Activity.Kind.TRAVEL),
        "coverage": coverage([shift], now),
        "stretch_s": stretch_s,
        "over_limit": shift.day.rostered and stretch_s >= limits.work_min * 60,
        "largest_s": max(seconds.values()),
        "limits": limits,
        "totals": totals,
        "has_ranges": any(total.range_s for total in totals),
        "watches": Device.objects.filter(pk__in=shift.device_ids),
        "versions": versions,
        "corrections": corrections,
        "timeline": timeline_data(shift, [total.state for total in totals if total.seconds], corrections, now),
        "data_id": f"timeline-{shift.pk}",
    }


def seconds_of_kind(seconds: dict[int, int], states: dict[int, State], kind: str) -> int:
    return sum(seconds.get(code, 0) for code, state in states.items() if state.kind == kind)


def coverage(shifts: list[Shift], now: datetime) -> float | None:
    """The share of the shifts so far for which a worn watch sent samples. No correction changes it."""
    length_s = sum(sum(shift.totals(now).values()) for shift in shifts)
    return sum(shift.worn_s for shift in shifts) / length_s if length_s else None


def _totals(states: dict[int, State], seconds: dict[int, int], bouts: BoutArrays, shift: Shift) -> list[Total]:
    """The activities that occurred or may have, then all four non-activities."""
    counted = counted_bouts(bouts)
    length_s = sum(seconds.values()) or 1
    ranges = shift.ranges()
    totals = []
    for code, state in states.items():
        total = Total(state, seconds.get(code, 0), seconds.get(code, 0) / length_s, ranges.get(code))
        if (lengths := counted.get(code)) is not None:
            total.bouts = len(lengths)
            total.usual_s = float(np.median(lengths))
            total.longest_s = int(lengths.max())
        if total.seconds or code < 0 or (total.range_s and total.range_s[1]):
            totals.append(total)
    return totals
