"""What a switch would do to the totals of recent shifts."""

from collections import Counter
from collections.abc import Callable
from typing import TypedDict

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from core.clock import to_second
from recognition.bouts import NO_DATA, STATE_NAMES
from registry import versions
from registry.models import ModelVersion, activity_codes
from timelines.models import Shift
from timelines.seconds import trial_timeline

SHIFTS = 12
NEWEST_SHIFTS = 600  # over which those are spread


class SwitchTotals(TypedDict):
    shifts: int
    candidate: dict[str, int]  # seconds by the name of a state
    active: dict[str, int]
    changed_s: int  # that get another answer


def shift_totals(
    candidate: ModelVersion, active: ModelVersion, progress: Callable[[float], None]
) -> SwitchTotals | None:
    """Let both models recognise some recent shifts afresh. None if no shift has samples."""
    codes = _codes_by_name(candidate)
    names = {code: name for name, code in codes.items()}
    candidate_s: Counter[str] = Counter()
    active_s: Counter[str] = Counter()
    tried = 0
    changed_s = 0
    shifts = _recent_shifts()
    for done, shift in enumerate(shifts):
        progress(done / len(shifts))
        new = _states(shift, candidate, codes)
        old = _states(shift, active, codes)
        if (old != NO_DATA).any():
            tried += 1
            changed_s += int(np.count_nonzero(new != old))
            candidate_s.update(names[code] for code in new[new != NO_DATA].tolist())
            active_s.update(names[code] for code in old[old != NO_DATA].tolist())
    if not tried:
        return None
    return SwitchTotals(shifts=tried, candidate=candidate_s, active=active_s, changed_s=changed_s)


def _codes_by_name(candidate: ModelVersion) -> dict[str, int]:
    """Every state's code. An activity that the site gets only with the candidate has an unused one for now."""
    codes = {name: code for code, name in STATE_NAMES.items()} | activity_codes()
    for label in candidate.labels:
        codes.setdefault(label, max(codes.values()) + 1)
    return codes


def _recent_shifts() -> list[Shift]:
    """Finished ones, if there are any."""
    recorded = Shift.objects.exclude(last_data=None).order_by("-end").values_list("pk", flat=True)
    newest = list(recorded.filter(end__lte=timezone.now())[:NEWEST_SHIFTS] or recorded[:NEWEST_SHIFTS])
    every = max(len(newest) // SHIFTS, 1)
    return list(Shift.objects.filter(pk__in=newest[::every][:SHIFTS]).select_related("day"))


def _states(shift: Shift, version: ModelVersion, codes: dict[str, int]) -> NDArray[np.int16]:
    """The code of each second of the shift, had this version recognised it."""
    model = versions.load(version)
    activity_ids = np.array([codes[label] for label in model.labels])
    timeline = trial_timeline(shift.day.worker_id, to_second(shift.start), to_second(shift.end), model, activity_ids)
    states: NDArray[np.int16] = timeline.seconds["activity"]
    return states
