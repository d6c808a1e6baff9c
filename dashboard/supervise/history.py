"""A worker's weeks and months, from stored summaries."""

from calendar import Calendar
from collections import Counter, defaultdict
from datetime import date, datetime
from typing import Any

from django.db.models import QuerySet
from django.utils.formats import date_format
from django.utils.translation import pgettext

from core.clock import DAY
from dashboard.charts import marker, plain
from registry.activities import State
from timelines.models import Day, Shift

WEEK = 7 * DAY
TREND_WEEKS = 8


def calendar_of(days: QuerySet[Day], chosen: date, states: dict[int, State], now: datetime) -> dict[str, Any]:
    """The month around the chosen day, with each day's seconds in each state."""
    weeks = Calendar().monthdatescalendar(chosen.year, chosen.month)
    shown = days.filter(date__range=(weeks[0][0], weeks[-1][-1]))
    seconds = _daily_seconds(shown, now)
    absent = set(shown.filter(absent=True).values_list("date", flat=True))

    def cell(day: date) -> dict[str, Any]:
        parts = [(state, seconds[day][code]) for code, state in states.items() if seconds[day][code]]
        return {"date": day, "absent": day in absent, "parts": parts, "seconds": seconds[day].total()}

    first = chosen.replace(day=1)
    return {
        "weeks": [[cell(day) for day in week] for week in weeks],
        "earlier": first - DAY,
        "later": (first + 31 * DAY).replace(day=1),
    }


def weekly_trend(days: QuerySet[Day], chosen: date, states: dict[int, State], now: datetime) -> dict[str, Any] | None:
    """A chart and a table of the weeks up to the chosen day's, or None if they hold no shift."""
    mondays = [chosen - chosen.weekday() * DAY - back * WEEK for back in reversed(range(TREND_WEEKS))]
    daily = _daily_seconds(days.filter(date__gte=mondays[0], date__lt=mondays[-1] + WEEK), now)
    weeks = [sum((daily[monday + n * DAY] for n in range(7)), Counter[int]()) for monday in mondays]
    shown = [state for state in states.values() if any(week[state.code] for week in weeks)]
    labels = [date_format(monday, "MONTH_DAY_FORMAT") for monday in mondays]
    bars = [
        {
            "type": "bar",
            "name": plain(state.title),
            "x": labels,
            "y": [round(week[state.code] / 3600, 2) for week in weeks],
            "marker": marker(state),
            "hovertemplate": f"{plain(state.title)}: %{{y:.1f}}<extra></extra>",
        }
        for state in shown
    ]
    layout = {
        "height": 270,
        "barmode": "stack",
        "bargap": 0.35,
        "showlegend": False,
        "dragmode": False,
        "xaxis": {"type": "category", "fixedrange": True},
        "yaxis": {"title": {"text": pgettext("unit", "Hours")}, "fixedrange": True},
    }
    rows = [(label, [week[state.code] for state in shown]) for label, week in zip(labels, weeks, strict=True)]
    return {"figure": {"data": bars, "layout": layout}, "states": shown, "rows": rows} if shown else None


def _daily_seconds(days: QuerySet[Day], now: datetime) -> dict[date, Counter[int]]:
    seconds: dict[date, Counter[int]] = defaultdict(Counter)
    for shift in Shift.objects.filter(day__in=days).select_related("day").defer("packed_bouts"):
        seconds[shift.day.date].update(shift.totals(now))
    return seconds
