"""Finding something to label."""

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from core.clock import from_second
from dashboard.access import PageRequest, find_member, supervisors
from fleet.access import supervised_records, supervised_workers
from fleet.models import AuditEntry
from registry.activities import legend
from timelines.models import Shift
from training import review, tallies


@supervisors
def start(request: PageRequest) -> HttpResponse:
    search, states, doubts = request.GET.get("q", "").strip(), legend(), review.least_sure(request.user)
    workers = supervised_workers(request.user).filter(Q(name__icontains=search) | Q(staff_number__icontains=search))
    if crews := {shift.day.crew_id for shift, bout in doubts if shift.day.crew_id}:
        AuditEntry.record(request.user, AuditEntry.Action.VIEW, "Stretches to review", crews=crews)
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
        "search": search,
        "page": Paginator(workers, 10).get_page(request.GET.get("page")),
        "doubts": rows,
        "short": [each.state for each in tallies.stock() if each.short_s],
    }
    return render(request, "labels/start.html", context)


@supervisors
def shifts_of(request: PageRequest, staff_number: str) -> HttpResponse:
    worker = find_member(request.user, staff_number)
    theirs = Shift.objects.filter(supervised_records(request.user, "day__"), day__worker=worker)
    shifts = theirs.select_related("day").exclude(last_data=None).defer("packed_bouts")
    AuditEntry.record(request.user, AuditEntry.Action.VIEW, "Shifts to label", worker=worker)
    page = Paginator(shifts.order_by("-start"), 20).get_page(request.GET.get("page"))
    rows = [(shift, sum(shift.recorded.values())) for shift in page]
    return render(request, "labels/worker.html", {"title": worker.name, "worker": worker, "page": page, "rows": rows})
