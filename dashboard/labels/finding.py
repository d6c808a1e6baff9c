"""Finding something to label."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from core.clock import from_second
from dashboard.access import PageRequest, find_member, supervisors
from dashboard.audit import log_view, log_workers
from dashboard.lists import page_of, searched
from fleet.access import supervised_records, supervised_workers
from recognition.learning import guide as curve
from registry.activities import legend
from timelines.models import Shift
from training import counts, guide, review, split


@supervisors
def start(request: PageRequest) -> HttpResponse:
    states = legend()
    doubtful = review.least_sure(request.user)
    if doubtful:
        days = [each.shift.day for each in doubtful]
        dates = [day.date for day in days]
        crews = {day.crew_id for day in days}
        log_view(request, crews=crews, days=(min(dates), max(dates)), detail="Stretches to review")
    rows = [
        {
            "shift": shift,
            "bout": bout,
            "state": states[bout.activity],
            "seconds": bout.end - bout.start,
            "when": timezone.make_naive(from_second(bout.start), shift.day.worker.site.zone),
        }
        for shift, bout in doubtful
    ]
    workers = searched(request, supervised_workers(request.user), "name", "staff_number")
    context = {
        "title": _("Labels"),
        "page": page_of(request, workers, 10),
        "doubts": rows,
        "standing": guide.standing(),
    }
    return render(request, "labels/start.html", context)


@supervisors
def show_guide(request: PageRequest) -> HttpResponse:
    busy = counts.under_way()  # first, or counting could end unseen in between
    standing = guide.standing()
    suggestions = guide.suggestions(request.user, standing.wanted)
    log_workers(request, [suggestion.worker.pk for suggestion in suggestions], "The guide to labels")
    people_by_activity = standing.verdict.people_by_activity
    context = {
        "title": _("What to label next"),
        "standing": standing,
        "suggestions": suggestions,
        "people_by_activity": [(state, people_by_activity[state.name]) for state in standing.wanted],
        "curve": curve.SHARE_BY_PEOPLE.items(),
        "fewest_people": curve.FEWEST_PEOPLE,
        "enough_people": curve.ENOUGH_PEOPLE,
        "people_to_label": split.people_to_label(curve.ENOUGH_PEOPLE),
        "enough_s": curve.ENOUGH_S,
        "held_out": counts.held_out_people(),
        "waiting_s": counts.waiting_for_samples(),
        "busy": busy,
    }
    return render(request, "labels/guide.html", context)


@supervisors
def shifts_of(request: PageRequest, staff_number: str) -> HttpResponse:
    worker = find_member(request.user, staff_number)
    theirs = Shift.objects.filter(supervised_records(request.user, "day__"), day__worker=worker)
    shifts = theirs.select_related("day").exclude(last_data=None).defer("packed_bouts")
    log_view(request, worker=worker, detail="Shifts to label")
    page = page_of(request, shifts.order_by("-start"), 20)
    rows = [(shift, sum(shift.recorded.values())) for shift in page]
    return render(request, "labels/worker.html", {"title": worker.name, "worker": worker, "page": page, "rows": rows})
