"""The two pages that make labels, and what their scripts ask for."""

from itertools import pairwise
from typing import Any

import numpy as np
import orjson
from django.http import HttpResponse, HttpResponseBadRequest
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.clock import from_second, to_second
from core.errors import Refusal
from dashboard.access import PageRequest, find_member, find_shift, supervisors
from dashboard.audit import log_view
from fleet.access import supervised_records
from recognition.signal.recording import MICROS, Recording
from registry.activities import legend
from timelines.reading import readable_bouts, readable_samples, readable_spans
from training.labelling import Stretch, labels_between, replace_labels
from uploads.samples import EARLIEST, LARGEST_CLOCK_ERROR

RATE, MG_PER_STEP, NO_SAMPLE = 25, 32, -128  # of the signal as labels-signal.js reads it
TILE_S, LONGEST_S = 3600, 2 * 86400
SHORTCUTS = "1234567890abcdefghijklmnopqrstuvwxy"


@supervisors
def label_shift(request: PageRequest, pk: int) -> HttpResponse:
    shift, states = find_shift(request.user, pk, supervised_records), legend()
    worker, start = shift.day.worker, to_second(shift.start)
    end = max(to_second(shift.so_far(timezone.now())), start + 1)
    log_view(request, worker=worker, detail=f"Labelling the shift of {shift.day.date}")
    data = {
        "start": start,
        "end": end,
        "zone": worker.site.time_zone,
        "states": {code: state._asdict() for code, state in states.items()},
        "bouts": [bout[:3] for bout in readable_bouts(request.user, worker, shift.start, from_second(end))],
        "labels": labels_between(request.user, worker, start, end),
    }
    activities = [(state, SHORTCUTS[n : n + 1]) for n, state in enumerate(states.values()) if state.kind]
    context = {"title": _("Label a shift"), "shift": shift, "worker": worker, "data": data, "activities": activities}
    return render(request, "labels/shift.html", context)


@supervisors
def signal(request: PageRequest, pk: int) -> HttpResponse:
    """One hour of a shift, counted from 0."""
    shift, hour = find_shift(request.user, pk, supervised_records), request.GET.get("hour", "0")
    if hour not in map(str, range(LONGEST_S // TILE_S)):
        return HttpResponseBadRequest(_("There is no such hour in this shift."))
    start = to_second(shift.start) + int(hour) * TILE_S
    end = max(min(start + TILE_S, to_second(shift.end)), start)
    recording = readable_samples(request.user, shift.day.worker, from_second(start), from_second(end))
    return HttpResponse(_on_grid(recording, start, end), "application/octet-stream")


@supervisors
def walk(request: PageRequest, staff_number: str) -> HttpResponse:
    worker, now = find_member(request.user, staff_number), timezone.now()
    log_view(request, worker=worker, detail="Labelling while walking beside them")
    context = {
        "title": _("Walk beside"),
        "worker": worker,
        "activities": [state for state in legend().values() if state.kind],
        "now_ms": str(round(now.timestamp() * 1000)),
        "has_watch": worker.assignments.all().at(now).exists(),
        "on_shift": readable_spans(request.user, worker, now, from_second(to_second(now) + 1)),
    }
    return render(request, "labels/walk.html", context)


@supervisors
@require_POST
def save(request: PageRequest, staff_number: str) -> HttpResponse:
    """The body is {"start": …, "end": …, "labels": [[start, end, activity], …]}."""
    worker = find_member(request.user, staff_number)
    try:
        replace_labels(request.user, worker, *_read_edit(request.body))
    except Refusal as refusal:
        return HttpResponseBadRequest(str(refusal), "text/plain; charset=utf-8")
    return HttpResponse(status=204)


def _read_edit(body: bytes) -> tuple[int, int, list[Stretch]]:
    try:
        edit: Any = orjson.loads(body)
        start, end, stretches = edit["start"], edit["end"], [Stretch(*each) for each in edit["labels"]]
    except (ValueError, TypeError, KeyError):
        raise Refusal(_("The labels could not be read.")) from None
    edges = [start, *(edge for stretch in stretches for edge in stretch[:2]), end]
    activities = [code for code, state in legend().items() if state.kind]
    if any(type(edge) is not int for edge in edges) or any(each.activity not in activities for each in stretches):
        raise Refusal(_("The labels could not be read."))
    if any(before > after for before, after in pairwise(edges)) or not 0 < end - start <= LONGEST_S:
        raise Refusal(_("Labels must follow each other, and lie within two days."))
    if start < to_second(EARLIEST) or end > to_second(timezone.now() + LARGEST_CLOCK_ERROR):
        raise Refusal(_("That time has not come yet, or is too long ago."))
    return start, end, stretches


def _on_grid(recording: Recording, start: int, end: int) -> bytes:
    """A byte for each axis, RATE times a second: enough for the eye, and half the download."""
    grid = start * MICROS + np.arange((end - start) * RATE) * (MICROS // RATE)
    steps = np.full((len(grid), 3), NO_SAMPLE, np.int8)
    if len(recording):
        following = np.searchsorted(recording.times, grid).clip(max=len(recording) - 1)
        near = np.abs(recording.times[following] - grid) < MICROS // 4
        steps[near] = (recording.mg[following[near]] // MG_PER_STEP).clip(-127, 127)
    return steps.tobytes()
