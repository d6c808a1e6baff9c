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
from training.models import Check


@dataclass
class Total:
    state: State
    seconds: int
    share: float
    error_s: float | None = None
    bouts: int = 0
    usual_s: float = 0
    longest_s: int = 0


def account_of(shift: Shift, now: datetime) -> dict[str, Any]:
    states, seconds, sequence = legend(), shift.totals(now), BoutArrays.of(shift, now)
    versions = list(ModelVersion.objects.filter(pk__in=shift.version_ids))
    corrections = list(Correction.objects.filter(worker=shift.day.worker_id).during(shift.start, shift.end))
    limits = limits_on(shift.day.worker.site_id, *dates_of(shift, shift.day.worker.site, now))
    pauses = [code for code, state in states.items() if state.kind == Activity.Kind.OTHER]
    totals = _totals(states, seconds, sequence, typical_errors(versions))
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
        "has_errors": any(total.error_s is not None for total in totals),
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


def typical_errors(versions: list[ModelVersion]) -> dict[str, float]:
    """By activity, as a share of its total: the worst among the models, if all were tested on unseen people.

    A check on the site's own workers counts before the test that a model went through in training.
    """
    checked = dict(Check.objects.filter(version__in=versions).values_list("version", "scores"))
    tests = [checked.get(version.pk) or version.scores for version in versions if not version.simulated]
    fair = [scores for scores in tests if scores and not scores["flattering"]]
    if not versions or len(fair) < len(versions):
        return {}
    each = [{row["activity"]: row["typical_error"] for row in scores["activities"]} for scores in fair]
    errors = {name: [errors.get(name) for errors in each] for name in each[0]}
    return {name: max(filter(None, found), default=0) for name, found in errors.items() if None not in found}


def _totals(
    states: dict[int, State], seconds: dict[int, int], sequence: BoutArrays, errors: dict[str, float]
) -> list[Total]:
    """The activities that occurred, then all four non-activities."""
    counted, length, totals = counted_bouts(sequence), sum(seconds.values()) or 1, []
    for code, state in states.items():
        total = Total(state, seconds.get(code, 0), seconds.get(code, 0) / length)
        if (lengths := counted.get(code)) is not None:
            total.bouts, total.usual_s, total.longest_s = len(lengths), float(np.median(lengths)), int(lengths.max())
            total.error_s = max(errors[state.name] * total.seconds, 1) if state.name in errors else None
        if total.seconds or code < 0:
            totals.append(total)
    return totals
