"""A shift's timeline. The server draws it, and supervise-timeline.js only moves what is drawn.

Its axis is elapsed time, labelled with the site's wall clock. Times are seconds since 1970.
"""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from django.urls import reverse
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from core.clock import to_second
from dashboard.supervise.strips import drawn_until, svg_path
from recognition.bouts import BOUT_ROW, WAITING, bout_rows
from registry.activities import State, work_first
from registry.versions import active_version
from timelines.models import Shift
from timelines.models.corrections import Correction
from timelines.seconds import worker_timeline

QUARTER_S = 900  # clocks change only on a quarter of an hour
TICK_STEPS_S = (60, 300, 900, 1800, 3600, 2 * 3600, 3 * 3600, 6 * 3600)
MOST_TICKS = 12
# Only this picture divides the waiting time, so these codes are never stored or sent through the API.
MOVING = -101
STILL = -102


class Lane(NamedTuple):
    title: str
    path: str  # in SVG: a box for each span, with x in seconds from the start and y from 0 to 1
    state: State | None = None  # the lane of corrections has none


@dataclass
class Picture:
    scale: str  # what takes a lane's seconds to a width of 1
    lanes: list[Lane]
    ticks: list[tuple[str, str]]
    planned_break: tuple[str, str] | None  # its left edge and width, in per cent
    moving_s: int | None  # None unless the shift waits for a model
    data: dict[str, Any]  # for the script


def picture_of(shift: Shift, known: dict[int, State], corrections: list[Correction], now: datetime) -> Picture:
    start = to_second(shift.start)
    end = max(to_second(drawn_until(shift, now)), start + 1)
    zone = shift.day.worker.site.zone
    states = work_first(known.values())
    lacks_model = str(WAITING) in shift.recorded and not active_version()
    if lacks_model:
        bouts = _bouts_of_wear(shift, now)
        moving = State(MOVING, "moving", _("Worn, and moving"), "", pattern="-")
        still = State(STILL, "still", _("Worn, and not moving"), "", pattern="-")
        states = [moving, still, *states]
        codes = bouts["activity"]
    else:
        bouts = shift.bout_rows(now)
        stored, places = np.unique(bouts["activity"], return_inverse=True)
        # A merged activity shows as the one that it joined.
        codes = np.array([known[code].code for code in stored.tolist()], np.int64)[places]

    lengths = bouts["end"] - bouts["start"]
    spans = np.column_stack([bouts["start"], bouts["end"]])
    shown = [state for state in states if state.code in codes]
    lanes = [Lane(state.title, _boxes(spans[codes == state.code], start), state) for state in shown]
    corrected = [(to_second(row.start), to_second(row.end)) for row in corrections]
    if corrected:
        lanes.append(Lane(_("Corrected"), _boxes(np.array(corrected), start)))

    pause = None
    pause_box = None
    if shift.break_start and shift.break_end and to_second(shift.break_start) < end:
        pause = [to_second(shift.break_start), min(to_second(shift.break_end), end)]
        pause_box = (_percent(pause[0] - start, end - start), _percent(pause[1] - pause[0], end - start))
    return Picture(
        scale=f"{1 / (end - start):.8g}",
        lanes=lanes,
        ticks=ticks(start, end, zone),
        planned_break=pause_box,
        moving_s=int(lengths[codes == MOVING].sum()) if lacks_model else None,
        data={
            "start": start,
            "end": end,
            "offsets": clock_offsets(start, end, zone),
            "titles": {state.code: state.title for state in shown},
            "lengths": lengths.tolist(),
            "codes": codes.tolist(),
            "percents": np.rint(bouts["confidence"] * 100).astype(int).tolist(),
            "corrected": corrected,
            "plannedBreak": pause,
            "signal": reverse("shift-signal", args=[shift.pk]),
        },
    )


def ticks(start: int, end: int, zone: tzinfo) -> list[tuple[str, str]]:
    """Per cent along the axis, and the wall clock there. An hour that the clocks repeat shows twice."""
    step_s = next((step for step in TICK_STEPS_S if end - start <= step * MOST_TICKS), TICK_STEPS_S[-1])
    stride_s = min(step_s, QUARTER_S)
    first = start + (-start) % stride_s
    clocks = {second: datetime.fromtimestamp(second, zone) for second in range(first, end + 1, stride_s)}
    return [
        (_percent(second - start, end - start), f"{clock:%H:%M}")
        for second, clock in clocks.items()
        if (clock.hour * 3600 + clock.minute * 60) % step_s == 0
    ]


def clock_offsets(start: int, end: int, zone: tzinfo) -> list[tuple[int, int]]:
    """From which second on the wall clock is how many seconds ahead of UTC."""

    def offset(second: int) -> int:
        ahead = datetime.fromtimestamp(second, zone).utcoffset()
        return int(ahead.total_seconds()) if ahead else 0

    quarters = range(start - start % QUARTER_S, end + 1, QUARTER_S)
    return [(next(seconds), ahead) for ahead, seconds in groupby(quarters, offset)]


def _bouts_of_wear(shift: Shift, now: datetime) -> NDArray[np.void]:
    """The shift's bouts, with the waiting seconds that were looked at divided into MOVING and STILL."""
    timeline = worker_timeline(shift.day.worker_id, to_second(shift.start), to_second(shift.so_far(now)))
    activity = timeline.seconds["activity"]
    looked_at = (activity == WAITING) & (timeline.answers["percent"] > 0)
    activity[looked_at] = np.where(timeline.answers["still"], STILL, MOVING)[looked_at]
    return bout_rows(timeline.start, timeline.seconds) if len(activity) else np.empty(0, BOUT_ROW)


def _boxes(spans: NDArray[np.int64], origin: int) -> str:
    """`spans` has a row for each box: its start and its end."""
    starts, ends = spans.T
    return svg_path("M%d 0h%dv1h-%dz", np.column_stack([starts - origin, ends - starts, ends - starts]))


def _percent(part: int, whole: int) -> str:
    return f"{part / whole:.2%}"
