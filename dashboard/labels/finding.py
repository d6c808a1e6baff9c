"""Finding something to label."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from core.clock import from_second
from dashboard.access import PageRequest, find_member, supervisors
from dashboard.audit import log_view
from dashboard.lists import page_of, searched
from fleet.access import supervised_records, supervised_workers
from registry.activities import legend
from timelines.models import Shift
from training import review, tallies


@supervisors
def start(request: PageRequest) -> HttpResponse:
    states = legend()
    doubts = review.least_sure(request.user)
    workers = searched(request, supervised_workers(request.user), "name", "staff_number")
    if crews := {shift.day.crew_id for shift, bout in doubts if shift.day.crew_id}:
        log_view(request, crews=crews, detail="Stretches to review")
    rows = [
        {
            "shift": shift,
            "bout": bout,
            "state": states[bout.activity],
            "seconds": bout.end - bout.start,
            "when": timezone.make_naive(from_second(bout.start), shift.day.worker.site.zone),
        }
        for shift, bout in doubts
    ]
    context = {
        "title": _("Labels"),
        "page": page_of(request, workers, 10),
        "doubts": rows,
        "short": [each.state for each in tallies.stock() if each.short_s],
    }
    return render(request, "labels/start.html", context)


@supervisors
def shifts_of(request: PageRequest, staff_number: str) -> HttpResponse:
    worker = find_member(request.user, staff_number)
    theirs = Shift.objects.filter(supervised_records(request.user, "day__"), day__worker=worker)
    shifts = theirs.select_related("day").exclude(last_data=None).defer("packed_bouts")
    log_view(request, worker=worker, detail="Shifts to label")
    page = page_of(request, shifts.order_by("-start"), 20)
    rows = [(shift, sum(shift.recorded.values())) for shift in page]
    return render(request, "labels/worker.html", {"title": worker.name, "worker": worker, "page": page, "rows": rows})
