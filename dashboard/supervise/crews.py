from collections import Counter
from datetime import date, datetime, tzinfo
from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from core.clock import DAY, to_second
from dashboard.access import PageRequest, supervisors
from dashboard.audit import log_view
from dashboard.lists import page_of
from dashboard.supervise.account import coverage
from dashboard.supervise.asking import asked_date
from dashboard.supervise.strips import strip
from fleet.access import supervised_crews
from fleet.models import Crew, Worker
from registry.activities import State, legend
from timelines.models import Day, Shift

PAGE = 40
CELLS = 160
HOUR_S = 3600
MOST_TICKS = 12


@supervisors
def crew_day(request: PageRequest, pk: int) -> HttpResponse:
    crew = get_object_or_404(supervised_crews(request.user).select_related("site"), pk=pk)
    timezone.activate(crew.site.zone)
    now, today, states = timezone.now(), crew.site.today(), legend()
    day = asked_date(request) or _current_date(crew, today, now)
    days = crew.days.filter(date=day)
    present = Q(pk__in=crew.memberships.on(day).values("worker")) | Q(pk__in=days.values("worker"))
    page = page_of(request, Worker.objects.filter(present), PAGE)
    shown = {row.worker_id: row for row in days.filter(worker__in=list(page)).prefetch_related("shifts")}
    shifts = [shift for row in shown.values() for shift in row.shifts.all()]
    start, end = _whole_hours(shifts, crew.site.zone) if shifts else (0, 0)
    rows = [_row(worker, shown.get(worker.pk), start, end, states, now) for worker in page]
    log_view(request, crews=[crew.pk], days=(day, day))
    context = {
        "crew": crew,
        "date": day,
        "earlier": day - DAY,
        "later": day + DAY if day < today else None,
        "live": day >= today - DAY,
        "hot": crew.site.hot_days.filter(date=day).exists(),
        "page": page,
        "rows": rows,
        "ticks": _ticks(start, end, crew.site.zone) if shifts else [],
        "hours": (end - start) // HOUR_S,
        "states": states.values(),
    }
    return render(request, "supervise/crew.html", context)


def _current_date(crew: Crew, today: date, now: datetime) -> date:
    """Yesterday, while its night shift goes on."""
    return today - DAY if crew.days.filter(date=today - DAY, end__gt=now).exists() else today


def _whole_hours(shifts: list[Shift], zone: tzinfo) -> tuple[int, int]:
    first = min(shift.start for shift in shifts).astimezone(zone)
    start = to_second(first.replace(minute=0, second=0))
    end = to_second(max(shift.end for shift in shifts))
    return start, end + (start - end) % HOUR_S


def _ticks(start: int, end: int, zone: tzinfo) -> list[tuple[str, str]]:
    """Per cent along the axis, and the wall clock there. An hour that the clocks repeat shows twice."""
    step = HOUR_S * -((start - end) // (HOUR_S * MOST_TICKS))
    return [
        (f"{(second - start) / (end - start):.2%}", f"{datetime.fromtimestamp(second, zone):%H:%M}")
        for second in range(start, end + 1, step)
    ]


def _row(
    worker: Worker, day: Day | None, start: int, end: int, states: dict[int, State], now: datetime
) -> dict[str, Any]:
    shifts = list(day.shifts.all()) if day else []
    seconds = sum((Counter(shift.totals(now)) for shift in shifts), Counter[int]())
    return {
        "worker": worker,
        "day": day,
        "shifts": shifts,
        "strip": strip(shifts, start, end, CELLS, states, now) if shifts else None,
        "coverage": coverage(shifts, now),
        "seconds": [seconds[code] for code in states],
    }
