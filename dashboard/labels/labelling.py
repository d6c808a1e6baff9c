"""The two pages that make labels, and what their scripts ask for."""

from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

import numpy as np
import orjson
from django.http import HttpResponse, HttpResponseBadRequest, JsonResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.clock import from_second, to_second
from core.errors import Refusal
from dashboard.access import PageRequest, find_member, find_shift, supervisors
from dashboard.audit import ONE_LOOK, log_view
from fleet.access import supervised_records
from fleet.models import Assignment, AuditEntry, Worker
from recognition.learning.guide import ENOUGH_S
from recognition.signal.recording import MICROS, Recording
from registry.activities import current_activities, legend
from registry.models import Activity
from timelines.alerts.wording import duration
from timelines.reading import readable_bouts, readable_samples, readable_spans
from training import guide
from training.labelling import DrawnLabel, labels_between, replace_labels
from uploads.samples import EARLIEST, LARGEST_CLOCK_ERROR

# The signal as labels-signal.js reads it.
RATE = 25
MG_PER_STEP = 32
NO_SAMPLE = -128
TILE_S = 3600

LONGEST_S = 2 * 86400  # of a shift or an edit
MOST_LABELS = 2000  # in an edit
SHORTCUTS = "1234567890abcdefghijklmnopqrstuvwxy"


class LabelEdit(NamedTuple):
    """These labels replace whatever lay from `start` to `end`."""

    start: int
    end: int
    labels: list[DrawnLabel]


@supervisors
def label_shift(request: PageRequest, pk: int) -> HttpResponse:
    shift = find_shift(request.user, pk, supervised_records)
    worker = shift.day.worker
    start = to_second(shift.start)
    end = max(to_second(shift.so_far(timezone.now())), start + 1)
    log_view(request, worker=worker, detail=f"Labelling the shift of {shift.day.date}")
    bouts = readable_bouts(request.user, worker, shift.start, from_second(end))
    scene = {
        "start": start,
        "end": end,
        "zone": worker.site.time_zone,
        "states": {code: state._asdict() for code, state in legend().items()},
        "bouts": [(bout.start, bout.end, bout.activity) for bout in bouts],
        "labels": labels_between(request.user, worker, start, end),
    }
    activities = current_activities()
    context = {
        "title": _("Label a shift"),
        "shift": shift,
        "worker": worker,
        "data": scene,
        "activities": list(zip_longest(activities, SHORTCUTS[: len(activities)])),
    }
    return render(request, "labels/shift.html", context)


@supervisors
def signal(request: PageRequest, pk: int) -> HttpResponse:
    """The samples of one `?hour=` of a shift, counted from 0."""
    shift = find_shift(request.user, pk, supervised_records)
    hour = request.GET.get("hour", "0")
    if hour not in map(str, range(LONGEST_S // TILE_S)):
        return HttpResponseBadRequest(_("There is no such hour in this shift."))
    log_view(request, worker=shift.day.worker, detail=f"The raw signal of the shift of {shift.day.date}")
    start = to_second(shift.start) + int(hour) * TILE_S
    end = max(min(start + TILE_S, to_second(shift.end)), start)
    recording = readable_samples(request.user, shift.day.worker, from_second(start), from_second(end))
    return HttpResponse(_on_grid(recording, start, end), "application/octet-stream")


@supervisors
def walk(request: PageRequest, staff_number: str) -> HttpResponse:
    worker = find_member(request.user, staff_number)
    now = timezone.now()
    log_view(request, worker=worker, detail="Labelling while walking beside them")
    labelled = guide.labelled_seconds(worker)
    context = {
        "title": _("Walk beside"),
        "worker": worker,
        "activities": [(state, labelled[state.code]) for state in current_activities()],
        "enough_s": ENOUGH_S,
        "now_ms": str(round(now.timestamp() * 1000)),
        "has_watch": Assignment.objects.of_watches().filter(worker=worker).at(now).exists(),
        "on_shift": readable_spans(request.user, worker, now, from_second(to_second(now) + 1)),
    }
    return render(request, "labels/walk.html", context)


@supervisors
@require_POST
def save(request: PageRequest, staff_number: str) -> HttpResponse:
    """Take a `LabelEdit` as JSON, and give the labelled seconds by activity, with a warning if part was dropped."""
    worker = find_member(request.user, staff_number)
    try:
        edit = _read_edit(request.body if request.content_type == "application/json" else b"")
        dropped_s = replace_labels(request.user, worker, *edit)
    except Refusal as refusal:
        return HttpResponseBadRequest(f"{worker}: {refusal}", "text/plain; charset=utf-8")
    _log_edit(request, worker, edit)
    warning = ""
    if dropped_s:
        warning = _("%(worker)s: %(time)s of the label lay outside their shifts in your crews, and was not saved.")
        warning %= {"worker": worker, "time": duration(dropped_s)}
    return JsonResponse({"labelled": guide.labelled_seconds(worker), "warning": warning})


def _log_edit(request: PageRequest, worker: Worker, edit: LabelEdit) -> None:
    """A label that is still growing is sent again and again, and logged once."""
    names = Activity.objects.filter(pk__in=[label.activity for label in edit.labels]).values_list("name", flat=True)
    start = from_second(edit.start).astimezone(worker.site.zone)
    detail = f"From {start:%Y-%m-%d %H:%M:%S}: {', '.join(names) or 'cleared'}"
    recent = AuditEntry.objects.filter(worker=worker, action=AuditEntry.Action.LABEL, at__gt=timezone.now() - ONE_LOOK)
    if recent.order_by("-pk").values_list("user", "note__detail").first() != (request.user.pk, detail):
        AuditEntry.record(request.user, AuditEntry.Action.LABEL, detail, worker=worker)


def _read_edit(body: bytes) -> LabelEdit:
    unreadable = Refusal(_("The labels could not be read."))
    try:
        sent: Any = orjson.loads(body)
        edit = LabelEdit(sent["start"], sent["end"], [DrawnLabel(*label) for label in sent["labels"]])
    except (ValueError, TypeError, KeyError):
        raise unreadable from None
    if len(edit.labels) > MOST_LABELS:
        raise Refusal(_("At most %(count)d labels can be saved at once.") % {"count": MOST_LABELS})
    edges = [edit.start, *(edge for label in edit.labels for edge in (label.start, label.end)), edit.end]
    used_ids = [label.activity for label in edit.labels]
    activity_ids = set(Activity.objects.values_list("pk", flat=True))
    if any(type(number) is not int for number in [*edges, *used_ids]) or not activity_ids.issuperset(used_ids):
        raise unreadable
    if any(before > after for before, after in pairwise(edges)) or not 0 < edit.end - edit.start <= LONGEST_S:
        raise Refusal(_("Labels must follow each other, and lie within two days."))
    if edit.start < to_second(EARLIEST) or edit.end > to_second(timezone.now() + LARGEST_CLOCK_ERROR):
        raise Refusal(_("That time has not come yet, or is too long ago."))
    return edit


def _on_grid(recording: Recording, start: int, end: int) -> bytes:
    """A byte for each axis, RATE times a second: enough for the eye, and half the download."""
    grid = start * MICROS + np.arange((end - start) * RATE) * (MICROS // RATE)
    steps = np.full((len(grid), 3), NO_SAMPLE, np.int8)
    if len(recording):
        following = np.searchsorted(recording.times, grid).clip(max=len(recording) - 1)
        near = np.abs(recording.times[following] - grid) < MICROS // 4
        steps[near] = (recording.mg[following[near]] // MG_PER_STEP).clip(-127, 127)
    return steps.tobytes()
