"""Stored shifts from a script of states, for tests that need no model."""

from collections import Counter

from core.clock import from_second, to_second
from recognition.bouts import NO_DATA, Bout
from registry.activities import DEFAULTS, activities_named, legend
from timelines import packing
from timelines.models import Day, Shift


def make_shift(worker, start, end, *script, rostered=True, **fields):
    """The script is pairs such as ("sweep", 600) or ("no_data", 60). The rest of the shift has no data."""
    activities_named(DEFAULTS)
    codes, bouts, second = {state.name: code for code, state in legend().items()}, [], to_second(start)
    for name, length in script:
        bouts.append(Bout(second, second := second + length, codes[name], 0.9))
    data, recorded = [bout for bout in bouts if bout.activity != NO_DATA], Counter()
    for bout in data:
        recorded[str(bout.activity)] += bout.end - bout.start
    date = start.astimezone(worker.site.zone).date()
    facts = {"crew": worker.memberships.on(date).get().crew, "end": end, "rostered": rostered, "due": None}
    day, _ = Day.objects.update_or_create(worker=worker, date=date, defaults=facts)
    packed = packing.pack_bouts([*bouts, Bout(second, to_second(end), NO_DATA, 0)])
    fields |= {"end": end, "recorded": recorded, "packed_bouts": packed}
    fields["last_data"] = from_second(data[-1].end) if data else None
    return Shift.objects.update_or_create(day=day, start=start, defaults=fields)[0]
