"""A worker's own pages."""

from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import get_language
from django.views.decorators.http import require_GET

from core.clock import to_second
from dashboard.access import PageRequest, everyone
from dashboard.audit import log_view
from dashboard.lists import page_of
from dashboard.rights.log import log_page
from dashboard.supervise.strips import drawn_until, strip
from fleet.models import AuditEntry, Worker
from fleet.plans import working_day
from registry.activities import legend
from rights import log, retention
from rights.download import archive
from rights.models import Dispute
from streets.handing import handed_on, street_names
from timelines.models import Shift
from timelines.models.corrections import Correction

PAGE_SIZE = 14
STRIP_CELLS = 96


@everyone
def shifts(request: PageRequest) -> HttpResponse:
    worker = _own(request)
    now = timezone.now()
    states = legend()
    begun = Shift.objects.filter(day__worker=worker, start__lte=now).order_by("-start")
    page = page_of(request, begun, PAGE_SIZE)
    rows = []
    for shift in page:
        drawn = strip([shift], to_second(shift.start), to_second(drawn_until(shift, now)), STRIP_CELLS, states, now)
        rows.append((shift, shift.totals(now), drawn))
    handed = handed_on(working_day(worker, now)).filter(worker=worker)
    beats = [(each.beat, street_names(each)) for each in handed]
    return _show(request, worker, "shifts", page=page, rows=rows, beats=beats)


@everyone
def corrections(request: PageRequest) -> HttpResponse:
    worker = _own(request)
    page = page_of(request, Correction.with_withdrawn.filter(worker=worker).reverse(), PAGE_SIZE)
    return _show(request, worker, "corrections", page=page)


@everyone
def disputes(request: PageRequest) -> HttpResponse:
    worker = _own(request)
    return _show(
        request, worker, "disputes", page=page_of(request, Dispute.objects.filter(day__worker=worker), PAGE_SIZE)
    )


@everyone
def views(request: PageRequest) -> HttpResponse:
    worker = _own(request)
    return _show(request, worker, "views", **log_page(request, log.by_others(worker)))


@everyone
def data(request: PageRequest) -> HttpResponse:
    kept = retention.descriptions_by_days()
    return _show(request, _own(request), "data", kept=kept, is_chosen=retention.is_chosen())


@everyone
@require_GET
def download(request: PageRequest, with_samples: bool) -> StreamingHttpResponse:
    worker = _own(request)
    AuditEntry.record(request.user, AuditEntry.Action.EXPORT, request.path, worker=worker)
    headers = {
        "Content-Disposition": content_disposition_header(True, f"broomline-{worker.staff_number}.zip"),
        "Content-Encoding": "identity",  # or it would be compressed again
    }
    parts = archive(worker, get_language(), with_raw_files=with_samples)
    return StreamingHttpResponse(parts, "application/zip", headers=headers)


def _own(request: PageRequest) -> Worker:
    return get_object_or_404(Worker.objects.select_related("site"), user=request.user)


def _show(request: PageRequest, worker: Worker, tab: str, **shown: Any) -> HttpResponse:
    log_view(request, worker=worker)
    return render(request, f"rights/me/{tab}.html", {"worker": worker, "legend": legend(), **shown})
