"""A worker's own pages."""

from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_GET

from core.clock import to_second
from dashboard.access import PageRequest, everyone
from dashboard.lists import page_of
from dashboard.rights.log import log_page
from dashboard.supervise.strips import strip
from fleet.models import AuditEntry, Worker
from registry.activities import legend
from rights import log
from rights.download import archive
from rights.models import Dispute, Retention
from timelines.models import Shift
from timelines.models.corrections import Correction

PAGE, CELLS = 14, 96


@everyone
def shifts(request: PageRequest) -> HttpResponse:
    worker, now = _own(request), timezone.now()
    begun = Shift.objects.filter(day__worker=worker, start__lte=now).order_by("-start")
    page, states = page_of(request, begun, PAGE), legend()
    rows = [
        (shift, shift.totals(now), strip([shift], to_second(shift.start), to_second(shift.end), CELLS, states, now))
        for shift in page
    ]
    return _show(request, worker, "shifts", page=page, rows=rows)


@everyone
def corrections(request: PageRequest) -> HttpResponse:
    worker = _own(request)
    page = page_of(request, Correction.with_withdrawn.filter(worker=worker).reverse(), PAGE)
    return _show(request, worker, "corrections", page=page)


@everyone
def disputes(request: PageRequest) -> HttpResponse:
    worker = _own(request)
    return _show(request, worker, "disputes", page=page_of(request, Dispute.objects.filter(day__worker=worker), PAGE))


@everyone
def views(request: PageRequest) -> HttpResponse:
    worker = _own(request)
    return _show(request, worker, "views", **log_page(request, log.by_others(worker)))


@everyone
def data(request: PageRequest) -> HttpResponse:
    return _show(request, _own(request), "data", periods=Retention.objects.first())


@everyone
@require_GET
def download(request: PageRequest, with_samples: bool) -> StreamingHttpResponse:
    worker = _own(request)
    AuditEntry.record(request.user, AuditEntry.Action.EXPORT, request.path, worker=worker)
    headers = {
        "Content-Disposition": content_disposition_header(True, f"broomline-{worker.staff_number}.zip"),
        "Content-Encoding": "identity",  # or it would be compressed again
    }
    return StreamingHttpResponse(archive(worker, with_samples=with_samples), "application/zip", headers=headers)


def _own(request: PageRequest) -> Worker:
    return get_object_or_404(Worker.objects.select_related("site"), user=request.user)


def _show(request: PageRequest, worker: Worker, tab: str, **shown: Any) -> HttpResponse:
    return render(request, f"rights/me/{tab}.html", {"worker": worker, "legend": legend(), **shown})
