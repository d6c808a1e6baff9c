"""Lengths and beats in words, and a shift's track."""

from typing import Any

import numpy as np
from django import template
from django.utils import timezone
from django.utils.dates import WEEKDAYS_ABBR
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from core.clock import to_second
from dashboard.streets.pages import map_data
from matching import passes, steps
from matching.geometry import Records
from recognition.bouts import NO_DATA
from registry.activities import legend
from streets.models import EVERY_WEEKDAY, BeatTerms, Round, StreetMap
from streets.rounds import passes_of, site_of, swept_m
from streets.service import ServiceLine
from streets.states import StreetState
from timelines.models import Shift
from timelines.trails import worker_positions

register = template.Library()

TRACK_EVERY_S = 10
LOOKS = [f"look-{state.name.lower()}" for state in StreetState]


@register.filter
def km(metres: float) -> str:
    """Something never rounds to nothing."""
    if 0 < metres < 5:
        return "<0.01"
    return f"{metres / 1000:,.{2 if metres < 99_995 else 0}f}"


@register.filter
def share_of(part: float, whole: float) -> float | None:
    return round(part / whole, 9) if whole else None


@register.filter
def as_cells(line: ServiceLine, states: list[StreetState]) -> SafeString:
    """A row's bar and figures. Template tags would take seconds over a city's streets."""
    shares = "".join(
        f'<i class="swatch {LOOKS[state]}" style="flex:{metres:.0f}"></i>'
        for state, metres in enumerate(line.metres)
        if metres
    )
    lengths = [line.due_m, *(line.metres[state] for state in states)]
    figures = "".join(f'<td class="number">{escape(km(metres)) if metres else "–"}</td>' for metres in lengths)
    return mark_safe(f'<td class="wide-only"><div class="shares thin">{shares}</div></td>{figures}')


@register.filter
def how_often(terms: BeatTerms) -> str:
    if terms.weekly:
        return _("Once a week")
    if terms.weekdays == EVERY_WEEKDAY:
        return _("Every day")
    return ", ".join(str(WEEKDAYS_ABBR[int(digit)]) for digit in terms.weekdays)


@register.simple_tag
def track_of(shift: Shift) -> dict[str, Any] | None:
    """What the shift's page shows of where its worker went. None if there is neither a trail nor a swept street."""
    day = shift.day
    fixes = steps.usable(worker_positions(day.worker, shift.start, shift.end))
    matched = Round.objects.filter(worker=day.worker_id, date=day.date).first()
    found = passes_of(matched.packed_passes if matched else b"")
    found = found[(found["start"] >= to_second(shift.start)) & (found["start"] < to_second(shift.end))]
    if not len(fixes) and not swept_m(found):
        return None

    street_map = StreetMap.objects.on(site_of(day), day.date)
    swept = found[found["outcome"] == passes.SWEPT]
    lines = []
    if matched and len(swept):
        town = StreetMap.objects.in_use(matched.site_id)[0].town
        lines = [line[:, ::-1].tolist() for line in town.parts(swept["segment"], swept["from_m"], swept["to_m"])]
    fixes = fixes[np.diff(fixes["time"] // TRACK_EVERY_S, prepend=-1) > 0]
    codes = _activity_codes(shift, fixes)
    states = legend()
    track = {
        "times": fixes["time"].round().tolist(),
        "places": np.column_stack([fixes["lat"], fixes["lon"]]).round(6).tolist(),
        "codes": codes,
        "colours": {code: states[code].colour for code in set(codes)},
        "gapS": steps.MAX_DROP_OUT_S,
        "swept": lines,
    }
    return {
        "map": map_data(street_map, track=track),
        "states": dict.fromkeys(states[code] for code in sorted(set(codes), key=lambda code: (code < 0, abs(code)))),
        "has_trail": len(fixes) > 0,
        "swept_m": round(swept_m(found)) if street_map and matched and matched.packed_passes else None,
    }


def _activity_codes(shift: Shift, fixes: Records) -> list[int]:
    """What the timeline says at the time of each fix."""
    bouts = shift.bouts(timezone.now())
    codes = np.array([*(bout.activity for bout in bouts), NO_DATA])
    found: list[int] = codes[np.searchsorted([bout.end for bout in bouts], fixes["time"], "right")].tolist()
    return found
