"""The pages of attendance, breaks and heavy work. Their rows are in the order of names, and never of figures."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from core.clock import DAY, dates
from dashboard.access import PageRequest, supervisors
from dashboard.asking import POSSIBLE_DATES, asked
from dashboard.audit import log_view
from dashboard.forms import DateInput, LongSelect
from dashboard.lists import page_of
from dashboard.reports import wording
from dashboard.reports.forms import today_for
from dashboard.templatetags.broomline import percent
from fleet.access import supervised_crews
from fleet.models import Worker
from registry.activities import state_of
from registry.models import Activity
from timelines import grids
from timelines.grids import Attendance
from timelines.models import Day
from timelines.models.reports import Period
from timelines.reports import Question, Selection

WORKERS_PER_PAGE = 25
WEEKS_OF_HEAVY_WORK = 6
# Each state's sign, its look, and its meaning.
ATTENDANCE = {
    Attendance.SEEN: ("✓", "success", _("At work, by the watch or a correction")),
    Attendance.MARKED: ("✓*", "success", _("Marked present by a supervisor")),
    Attendance.ABSENT: ("✕", "warning", _("Absent")),
    Attendance.UNHEARD: ("?", "", _("Not heard from. That is not absence")),
    Attendance.PLANNED: ("…", "", _("Not begun")),
    Attendance.OFF: ("–", "", _("No shift")),
}


class GridQuery(forms.Form):
    date = forms.DateField(label=_("Date"), required=False, widget=DateInput, validators=POSSIBLE_DATES)
    crew = forms.TypedChoiceField(label=_("Crew"), required=False, coerce=int, widget=LongSelect)

    def __init__(self, request: PageRequest) -> None:
        super().__init__(request.GET.dict())
        field: Any = self.fields["crew"]
        field.choices = [("", _("All crews")), *supervised_crews(request.user).values_list("pk", "name")]


@dataclass
class WorkerGrid:
    """One page of workers, and the days of theirs that the user may see."""

    question: Question
    workers: list[Worker]
    days: QuerySet[Day]
    context: dict[str, Any]


def _grid(request: PageRequest, period: Period, weeks_before: int = 0) -> WorkerGrid:
    """The grid of the week or month that holds the date asked for, and of some weeks before it."""
    form = GridQuery(request)
    wanted = asked(request, form)
    crew = supervised_crews(request.user).filter(pk=wanted.get("crew") or 0).first()
    day = wanted.get("date") or today_for(crew)
    if "date" not in form.errors:
        form.data = {**form.data, "date": day}  # the form shows the date that is used
    first, last = period.around(day)
    lead = timedelta(weeks=weeks_before)
    question = Question(first - lead, last, crew=crew)
    selection = Selection(request.user, question)
    page = page_of(request, selection.worker_ids, WORKERS_PER_PAGE)
    workers = list(Worker.objects.filter(pk__in=list(page)).select_related("site"))
    crews = selection.days.filter(worker__in=workers).values_list("crew", flat=True).distinct()
    log_view(request, crews=crews, days=(question.first, question.last))
    context = {
        "form": form,
        "page": page,
        "period": wording.period(question),
        "crew": crew,
        "earlier": question.first - DAY,
        "later": question.last + DAY + lead,
    }
    return WorkerGrid(question, workers, selection.days, context)


@supervisors
@require_safe
def attendance_page(request: PageRequest) -> HttpResponse:
    grid = _grid(request, Period.MONTH)
    days = list(dates(grid.question.first, grid.question.last))
    found = grids.attendance(grid.days, grid.workers, days[0], days[-1], timezone.now())
    # Escaped once for each kind of cell: there are hundreds of them on a page.
    cells = {attended: _attendance_cell(attended) for attended in set(found.values())}
    rows = []
    for worker in grid.workers:
        month = [found.get((worker.pk, day)) for day in days]
        counts = Counter(attended.state for attended in month if attended)
        present = counts[Attendance.SEEN] + counts[Attendance.MARKED]
        row = SafeString("".join(cells[attended] if attended else "<td></td>" for attended in month))
        rows.append((worker, row, [present, counts[Attendance.ABSENT], counts[Attendance.UNHEARD]]))
    context = {"days": days, "rows": rows, "key": ATTENDANCE.values()}
    return render(request, "reports/attendance.html", grid.context | context)


@supervisors
@require_safe
def breaks_page(request: PageRequest) -> HttpResponse:
    grid = _grid(request, Period.WEEK)
    days = list(dates(grid.question.first, grid.question.last))
    found = grids.breaks(grid.days, grid.workers, timezone.now())
    rows = [(worker, [_breaks_cell(found.get((worker.pk, day), [])) for day in days]) for worker in grid.workers]
    return render(request, "reports/breaks.html", grid.context | {"days": days, "rows": rows})


@supervisors
@require_safe
def heavy_work_page(request: PageRequest) -> HttpResponse:
    grid = _grid(request, Period.WEEK, weeks_before=WEEKS_OF_HEAVY_WORK - 1)
    mondays = [grid.question.first + timedelta(weeks=week) for week in range(WEEKS_OF_HEAVY_WORK)]
    now = timezone.now()
    found = grids.heavy_work(grid.days, grid.workers, now)
    unmeasured = grids.heavy_but_unmeasured(grid.days, grid.workers, now)
    context = {
        "days": mondays,
        "rows": [(worker, [_heavy_cell(found.get((worker.pk, day))) for day in mondays]) for worker in grid.workers],
        "heavy": [state_of(activity).title for activity in Activity.objects.filter(heavy=True, merged_into=None)],
        "unmeasured": [state_of(activity).title for activity in unmeasured],
    }
    return render(request, "reports/heavy_work.html", grid.context | context)


def _attendance_cell(attended: grids.Attended) -> SafeString:
    sign, look, meaning = ATTENDANCE[attended.state]
    words = f"{meaning}: {attended.reason}" if attended.reason else meaning
    return format_html(
        '<td class="{}"><span role="img" title="{}" aria-label="{}">{}</span></td>', look, words, words, sign
    )


def _breaks_cell(shifts: list[grids.Breaks]) -> SafeString:
    lines = []
    for found in shifts:
        longest = wording.clock(found.longest_s // 60)
        if found.over_limit:
            lines.append(("badge error", f"{longest} !"))
        elif found.mostly_known:
            lines.append(("", longest))
        else:
            lines.append(("under", gettext("Too little known")))
            continue
        limit = gettext("Hot: limit %(limit)s") if found.hot else gettext("Limit %(limit)s")
        lines.append(("under", limit % {"limit": wording.clock(found.limit_s // 60)}))
        lines.append(("under", gettext("Breaks: %(count)d") % {"count": found.seen}))
    return format_html_join("", '<span class="{}">{}</span>', lines)


def _heavy_cell(week: grids.HeavyWork | None) -> SafeString:
    if not week or not week.shift_s:
        return SafeString("")
    if not week.known_s:
        return format_html('<span class="muted">{}</span>', gettext("Not known"))
    known = gettext("%(share)s known") % {"share": percent(min(week.known_s / week.shift_s, 1))}
    return format_html('{}<span class="under">{}</span>', wording.clock(round(week.heavy_s / 60)), known)
