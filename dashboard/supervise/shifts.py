"""A shift's page, the table of its bouts, and the raw signal behind them."""

from django import forms
from django.db.models import Q
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from core.clock import from_second, to_second
from dashboard.access import PageRequest, everyone, find_shift
from dashboard.audit import log_view
from dashboard.lists import page_of
from dashboard.supervise.account import account_of
from fleet.access import supervises, visible_records
from recognition.signal.recording import MICROS
from registry.activities import legend
from timelines.models import Shift
from timelines.models.corrections import Correction
from timelines.reading import readable_samples

BOUTS_ON_A_PAGE = 100
LONGEST_SIGNAL_S = 120
MOST_SAMPLES = 6000


class SignalQuery(forms.Form):
    start = forms.IntegerField()
    end = forms.IntegerField()


@everyone
def shift_page(request: PageRequest, pk: int) -> HttpResponse:
    shift = find_shift(request.user, pk)
    worker = shift.day.worker
    theirs = Shift.objects.filter(visible_records(request.user, "day__"), day__worker=worker).only("pk")
    of_this_day = Q(date=shift.day.date) | Q(date=None, opened__range=(shift.start, shift.end))
    log_view(request, worker=worker)
    context = {
        "shift": shift,
        "day": shift.day,
        "worker": worker,
        "supervises": supervises(request.user, shift.day.crew_id),
        "account": account_of(shift, timezone.now()),
        "alerts": worker.alerts.filter(visible_records(request.user), of_this_day).order_by("opened"),
        "earlier": theirs.filter(start__lt=shift.start).last(),
        "later": theirs.filter(start__gt=shift.start).first(),
    }
    return render(request, "supervise/shift.html", context)


@everyone
def bout_list(request: PageRequest, pk: int) -> HttpResponse:
    """The table behind the timeline."""
    shift = find_shift(request.user, pk)
    states = legend()
    worker = shift.day.worker
    page = page_of(request, shift.bouts(timezone.now()), BOUTS_ON_A_PAGE)
    corrections = list(Correction.objects.filter(worker=worker).during(shift.start, shift.end))
    rows = [
        {
            "start": from_second(bout.start),
            "seconds": bout.end - bout.start,
            "state": states[bout.activity],
            "confidence": bout.confidence if bout.activity >= 0 else None,
            "corrected": any(to_second(c.start) < bout.end and bout.start < to_second(c.end) for c in corrections),
        }
        for bout in page
    ]
    log_view(request, worker=worker)
    return render(request, "supervise/bouts.html", {"shift": shift, "worker": worker, "page": page, "rows": rows})


@everyone
def signal(request: PageRequest, pk: int) -> HttpResponse:
    """The raw samples of a part of the shift: seconds since its `start`, and thousandths of g."""
    shift = find_shift(request.user, pk)
    query = SignalQuery(request.GET)
    given = query.cleaned_data if query.is_valid() else {}
    start = given.get("start", 0)
    end = given.get("end", 0)
    if not to_second(shift.start) <= start < end <= min(to_second(shift.end), start + LONGEST_SIGNAL_S):
        problem = _("Give a start and an end within the shift, at most %(seconds)d seconds apart.")
        return JsonResponse({"error": problem % {"seconds": LONGEST_SIGNAL_S}}, status=400)
    recording = readable_samples(request.user, shift.day.worker, from_second(start), from_second(end))
    step = len(recording) // MOST_SAMPLES + 1
    log_view(request, worker=shift.day.worker)
    seconds = (recording.times[::step] / MICROS - start).round(3)
    return JsonResponse({"seconds": seconds.tolist(), "mg": recording.mg[::step].T.tolist()})
