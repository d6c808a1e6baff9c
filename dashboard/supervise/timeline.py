"""What supervise-timeline.js draws. Its axis is elapsed time, labelled with the site's wall clock."""

from datetime import datetime, tzinfo
from itertools import groupby
from typing import Any

from django.urls import reverse

from core.clock import to_second
from dashboard.charts import plain
from registry.activities import State
from timelines.models import Shift
from timelines.models.corrections import Correction

QUARTER_S = 900  # clocks change only on a quarter of an hour


def timeline_data(shift: Shift, states: list[State], corrections: list[Correction], now: datetime) -> dict[str, Any]:
    start, end, bouts = to_second(shift.start), to_second(shift.end), shift.bouts(now)
    planned_break = [to_second(edge) for edge in (shift.break_start, shift.break_end) if edge]
    return {
        "start": start,
        "end": end,
        "offsets": clock_offsets(start, end, shift.day.worker.site.zone),
        "states": [state._asdict() | {"label": plain(state.title)} for state in states],
        "lengths": [bout.end - bout.start for bout in bouts],
        "codes": [bout.activity for bout in bouts],
        "percents": [round(bout.confidence * 100) for bout in bouts],
        "corrected": [[to_second(row.start), to_second(row.end)] for row in corrections],
        "breaks": [planned_break] if planned_break else [],
        "signal": reverse("shift-signal", args=[shift.pk]),
    }


def clock_offsets(start: int, end: int, zone: tzinfo) -> list[tuple[int, int]]:
    """From which second on the wall clock is how many seconds ahead of UTC."""

    def offset(second: int) -> int:
        ahead = datetime.fromtimestamp(second, zone).utcoffset()
        return int(ahead.total_seconds()) if ahead else 0

    quarters = range(start - start % QUARTER_S, end + 1, QUARTER_S)
    return [(next(seconds), ahead) for ahead, seconds in groupby(quarters, offset)]
