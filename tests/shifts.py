"""Stored shifts from a script of states, for tests that need no model."""

import numpy as np

from core.clock import to_second
from fleet.plans import PlannedShift
from recognition.bouts import NO_DATA, blank_seconds
from registry.activities import DEFAULTS, activities_named, legend
from timelines.models import Day
from timelines.seconds import Timeline
from timelines.summaries import summary


def make_shift(worker, start, end, *script, rostered=True, break_start=None, break_end=None, **fields):
    """The script is pairs such as ("sweep", 600) or ("no_data", 60). The rest of the shift has no data."""
    activities_named(DEFAULTS)
    codes = {state.name: code for code, state in legend().items()}
    seconds = blank_seconds(to_second(end) - to_second(start))
    scripted = np.repeat([codes[name] for name, _ in script], [length for _, length in script]) if script else []
    seconds["activity"][: len(scripted)] = scripted
    seconds["percent"][seconds["activity"] != NO_DATA] = 90
    timeline = Timeline(to_second(start), seconds, seconds, np.zeros(len(seconds), np.bool_), [])

    date = start.astimezone(worker.site.zone).date()
    facts = {"crew": worker.memberships.on(date).get().crew, "end": end, "rostered": rostered, "due": None}
    day, _ = Day.objects.update_or_create(worker=worker, date=date, defaults=facts)
    shift = summary(day, timeline, PlannedShift(start, end, break_start, break_end))
    shift.pk = day.shifts.filter(start=start).values_list("pk", flat=True).first()
    for name, value in fields.items():
        setattr(shift, name, value)
    shift.save()
    return shift
