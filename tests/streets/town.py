"""A small town and people who work in it, for the tests of streets. Places are in metres east and north."""

import json

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile

from core.clock import from_second, to_second
from core.jobs import work_through
from matching.geometry import Plane, metres_per_degree
from registry.activities import activities_named
from streets import beats, cover, importing, rounds
from streets.models import EVERY_WEEKDAY, Round, StreetDay, StreetMap
from streets.states import Ledger, StreetState, metres
from tests.factories import MONDAY, work_off
from timelines.models import Day
from timelines.models.corrections import Correction
from uploads import fixes, positions

PLANE = Plane(np.array([24.9, 60.2]), metres_per_degree(60.2))
STREETS = {
    "High Street": [(0, 0), (400, 0)],
    "Mill Lane": [(400, 0), (400, 300)],
    "Back Lane": [(0, 0), (0, 300)],
    "North Road": [(0, 300), (400, 300)],
    "Far Road": [(9000, 0), (9200, 0)],
}
# An hour's work for `do`: High Street is swept, Mill Lane is walked, and then a rest.
ROUND = (0, 0), ("sweep", 1400, 400, 0), ("walk", 240, 400, 300), ("daily", 1960, 400, 300)


def street_file(streets=STREETS, **columns):
    """GeoJSON. Each of `columns` gives a value by street name."""
    features = [
        {
            "type": "Feature",
            "properties": {"name": name} | {title: values.get(name) for title, values in columns.items()},
            "geometry": {"type": "LineString", "coordinates": PLANE.to_degrees(np.array(line, float)).tolist()},
        }
        for name, line in streets.items()
    ]
    return SimpleUploadedFile("town.geojson", json.dumps({"type": "FeatureCollection", "features": features}).encode())


def read_draft(site, file=None):
    importing.start(site, file or street_file(), "")
    work_through(StreetMap.objects.all(), importing.read)
    return importing.draft_of(site)


def import_streets(site, file=None, first_day=MONDAY):
    """Whatever the date: a real import looks back only some months."""
    draft = read_draft(site, file)
    usual, importing.LONGEST_LOOK_BACK = importing.LONGEST_LOOK_BACK, site.today() - first_day
    try:
        importing.accept(draft, first_day)
    finally:
        importing.LONGEST_LOOK_BACK = usual
    return newest_map(site)


def newest_map(site):
    return StreetMap.objects.in_use(site)[0]


def segments_of(site, *names):
    town = newest_map(site).town
    return np.flatnonzero(town.in_use & np.isin(town.street, [town.names.index(name) for name in names]))


def make_beat(crew, name="Centre", streets=tuple(STREETS), weekdays=EVERY_WEEKDAY, first_day=MONDAY):
    return beats.save(crew.site, {name: beats.WantedTerms(segments_of(crew.site, *streets), crew, weekdays)}, first_day)


def trail(start, place, *legs, every_s=15):
    """Fixes of someone who goes straight to the end of each leg: (activity, seconds, east, north)."""
    path = [np.array([place], float)]
    for _activity, seconds, *end in legs:
        path.append(np.linspace(path[-1][-1], end, seconds))
    degrees = PLANE.to_degrees(np.concatenate(path))
    rows = [
        fixes.fix(from_second(to_second(start) + second), fixes.Place(*degrees[second, ::-1]))
        for second in range(0, len(degrees), every_s)
    ]
    return np.array(rows, fixes.FIX)


def do(worker, start, place, *legs, silent=(0, 0)):
    """Store a worker's trail, less the seconds of `silent`, and their timeline. An activity of None stays unknown.

    The timeline is made of corrections, which spares the tests a model.
    """
    found = trail(start, place, *legs)
    seconds = found["time_ms"] / 1000 - to_second(start)
    positions.store(worker.watch.pk, found[(seconds < silent[0]) | (seconds >= silent[1])])
    second = to_second(start)
    for name, length, *_end in legs:
        if name:
            span = {"start": from_second(second), "end": from_second(second + length)}
            [activity] = activities_named([name])
            Correction.objects.create(worker=worker, activity=activity, model_said={}, reason="Test", **span)
        second += length
    Day.objects.add([Day(worker=worker, date=worker.site.date_of(start), end=start)])
    Day.objects.filter(worker=worker, date=worker.site.date_of(start)).mark_stale()


def settle():
    """What the Celery workers would do."""
    work_off()
    rounds.match_due(Round.objects.all())
    work_through(StreetDay.objects.all(), cover.add_up)
    assert not Round.objects.exclude(error="").exists()


def states(site, day=MONDAY):
    """The `stored_states` once all work is done."""
    settle()
    return stored_states(site, day)


def stored_states(site, day=MONDAY):
    """By street name, the state of most of its length, or None."""
    street_map = newest_map(site)
    masks, _due = Ledger(site, street_map, day, day).on_day(day)
    town = street_map.town
    found = {}
    for street, name in enumerate(town.names[1:], 1):
        lengths = metres(town, masks, np.flatnonzero(town.street == street)).sum(axis=1)
        found[name] = StreetState(lengths.argmax()).name.lower() if lengths.max() > 50 else None
    return found
