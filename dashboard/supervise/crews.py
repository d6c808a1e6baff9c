"""One crew's shifts of one day, on one time axis."""

from collections import Counter
from datetime import datetime, tzinfo
from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from core.clock import DAY, to_second
from dashboard.access import PageRequest, supervisors
from dashboard.asking import asked_date
from dashboard.audit import log_view
from dashboard.lists import page_of
from dashboard.supervise.account import worn_share
from dashboard.supervise.roll_call import namesakes
from dashboard.supervise.strips import drawn_until, strip
from dashboard.supervise.timeline import ticks
from fleet.access import supervised_crews
from fleet.models import Worker
from fleet.plans import crew_working_day
from registry.activities import State, legend, work_first
from streets.handing import beats_of
from timelines.models import Day, Shift

PAGE_SIZE = 30
CELLS = 120


@supervisors
def crew_day(request: PageRequest, pk: int) -> HttpResponse:
    crew = get_object_or_404(supervised_crews(request.user).select_related("site"), pk=pk)
    timezone.activate(crew.site.zone)
    now = timezone.now()
    today = crew.site.today()
    states = {state.code: state for state in work_first(legend().values())}
    date = asked_date(request) or crew_working_day(crew, now)

    days = crew.days.filter(date=date)
    in_crew = Q(pk__in=crew.memberships.on(date).values("worker")) | Q(pk__in=days.values("worker"))
    page = page_of(request, Worker.objects.filter(in_crew), PAGE_SIZE)
    day_of = {day.worker_id: day for day in days.filter(worker__in=list(page)).prefetch_related("shifts")}
    shifts = [shift for day in day_of.values() for shift in day.shifts.all()]
    axis = _axis(shifts, crew.site.zone, now) if shifts else (0, 0)
    log_view(request, crews=[crew.pk], days=(date, date))
    context = {
        "crew": crew,
        "date": date,
        "earlier": date - DAY,
        "later": date + DAY if date < today else None,
        "live": date >= today - DAY,
        "hot": crew.site.hot_days.filter(date=date).exists(),
        "has_beats": beats_of(crew, date).exists(),
        "page": page,
        "rows": [_row(worker, day_of.get(worker.pk), axis, states, now) for worker in page],
        "namesakes": namesakes(list(page)),
        "ticks": ticks(*axis, crew.site.zone) if shifts else [],
        "states": states.values(),
    }
    return render(request, "supervise/crew.html", context)


def _axis(shifts: list[Shift], zone: tzinfo, now: datetime) -> tuple[int, int]:
    """From the whole hour before the first shift to the end of what has happened, in seconds since 1970."""
    first = min(shift.start for shift in shifts).astimezone(zone)
    begun = [shift for shift in shifts if shift.start <= now]
    end = max(drawn_until(shift, now) for shift in begun) if begun else max(shift.end for shift in shifts)
    return to_second(first.replace(minute=0, second=0)), to_second(end)


def _row(
    worker: Worker, day: Day | None, axis: tuple[int, int], states: dict[int, State], now: datetime
) -> dict[str, Any]:
    shifts = list(day.shifts.all()) if day else []
    begun = [shift for shift in shifts if shift.start <= now]
    seconds = sum((Counter(shift.totals(now)) for shift in shifts), Counter[int]())
    return {
        "worker": worker,
        "day": day,
        "shifts": shifts,
        "strip": strip(begun, *axis, CELLS, states, now) if begun else None,
        "worn_share": worn_share(shifts, now),
        "seconds": [seconds[code] for code in states],
    }
