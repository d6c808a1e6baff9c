"""What a switch would do to the totals of recent shifts."""

from collections import Counter
from collections.abc import Callable
from typing import TypedDict

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from core.clock import to_second
from recognition.bouts import NO_DATA, UNSURE
from recognition.signal.recording import Recording
from registry import versions
from registry.models import Activity, ModelVersion
from timelines.models import Shift
from timelines.reading import readable_samples

SHIFTS, AMONG = 12, 600


class Totals(TypedDict):
    shifts: int
    candidate: dict[str, int]  # seconds by state code
    active: dict[str, int]
    changed_s: int


def shift_totals(candidate: ModelVersion, active: ModelVersion, progress: Callable[[float], None]) -> Totals | None:
    """Both models judge the same samples afresh. Corrections outlive a switch, so they lie over both."""
    recorded = Shift.objects.exclude(last_data=None).order_by("-end").values_list("pk", flat=True)
    recent = list(recorded.filter(end__lte=timezone.now())[:AMONG] or recorded[:AMONG])
    spread = recent[:: max(len(recent) // SHIFTS, 1)][:SHIFTS]
    found: list[Counter[str]] = [Counter(), Counter()]
    shifts = changed_s = 0
    for done, shift in enumerate(Shift.objects.filter(pk__in=spread).select_related("day__worker__site")):
        progress(done / len(spread))
        recording = readable_samples(None, shift.day.worker, shift.start, shift.end)
        if len(recording):
            answers = [_states(shift, recording, version) for version in (candidate, active)]
            shifts, changed_s = shifts + 1, changed_s + int(np.count_nonzero(answers[0] != answers[1]))
            for totals, states in zip(found, answers, strict=True):
                totals.update(map(str, states[states != NO_DATA].tolist()))
    return Totals(shifts=shifts, candidate=found[0], active=found[1], changed_s=changed_s) if shifts else None


def _states(shift: Shift, recording: Recording, version: ModelVersion) -> NDArray[np.int64]:
    from recognition.pipeline import recognise

    model, start = versions.load(version), to_second(shift.start)
    ids = dict(Activity.objects.values_list("name", "id"))
    states = np.full(to_second(shift.end) - start, NO_DATA)

    def paint(first: int, last: int, state: int) -> None:
        states[max(first - start, 0) : max(last - start, 0)] = state

    for first, last, activity, confidence in recognise(recording, model):
        sure = activity < 0 or confidence >= model.threshold
        paint(first, last, (ids[model.labels[activity]] if activity >= 0 else activity) if sure else UNSURE)
    for correction in shift.day.worker.corrections.all().during(shift.start, shift.end):
        paint(to_second(correction.start), to_second(correction.end), correction.activity_id)
    return states
