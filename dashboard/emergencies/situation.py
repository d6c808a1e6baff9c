"""Where someone in an emergency is, and whether they move.

A file storage that cannot be reached must not keep anyone from an emergency's page, so these do without it.
"""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from django.utils import timezone

from core.clock import from_second, to_second
from fleet.models import Assignment
from recognition.signal.impacts import MOTIONLESS_MG, spread_by_second
from timelines.models.alerts import Alert
from timelines.trails.reading import worker_positions
from uploads.samples import device_samples

TRAIL_SEARCHED = timedelta(hours=1)  # before the call, for the last position
LONGEST_TRAIL = timedelta(hours=12)  # for an emergency that was left open
ROUTE_SHOWN = timedelta(minutes=10)
MOST_PLACES = 600
MOVEMENT_SHOWN_S = 20 * 60
BAR_S = 10
FULL_BAR_MG = 1500
BAR_HEIGHT = 40


class Whereabouts(NamedTuple):
    lat: float
    lon: float
    accuracy_m: float | None
    at: datetime

    @property
    def coordinates(self) -> str:
        return f"{self.lat:.5f},{self.lon:.5f}"


class Movement(NamedTuple):
    start: datetime
    end: datetime
    last_sample: datetime | None = None
    last_moved: datetime | None = None
    bars: str = ""  # an SVG path, one unit wide for each BAR_S. Time without samples has no bar, stillness a low one
    is_unreadable: bool = False  # the storage of samples cannot be reached


def route_of(alert: Alert) -> list[Whereabouts]:
    """The newest known place, after those of the minutes before it.

    They are the call's own place and, while the emergency is open, the shift's trail.
    """
    known = []
    if (event := alert.emergency.event) and event.lat is not None and event.lon is not None:
        known.append(Whereabouts(event.lat, event.lon, event.accuracy_m, event.time))
    if alert.worker and not alert.closed:
        now = timezone.now()
        since = max(alert.emergency.last_at - TRAIL_SEARCHED, now - LONGEST_TRAIL)
        with suppress(OSError):
            for time, lat, lon, accuracy_m in worker_positions(alert.worker, since, now)[-MOST_PLACES:].tolist():
                known.append(Whereabouts(lat, lon, None if np.isnan(accuracy_m) else accuracy_m, from_second(time)))
    known.sort(key=lambda place: place.at)
    return [place for place in known if known[-1].at - place.at <= ROUTE_SHOWN]


def latest_movement(alert: Alert) -> Movement | None:
    """The last minutes of the worker's watch, on or off shift, since it can tell a helper how urgent it is."""
    now = timezone.now()
    watch = Assignment.objects.of_watches().filter(worker=alert.worker_id).at(now).first() if alert.worker_id else None
    device_id = watch.device_id if watch else alert.device_id
    if device_id is None:
        return None
    if not watch and Assignment.objects.filter(device=device_id).at(now).exclude(worker=alert.worker_id).exists():
        return None  # it has passed to someone else, whose movement says nothing of the caller
    end = to_second(now)
    start = end - MOVEMENT_SHOWN_S
    first_theirs = max(start, to_second(watch.start)) if watch else start
    try:
        seconds, spread_mg = spread_by_second(device_samples(device_id, first_theirs, end))
    except OSError:
        return Movement(from_second(start), now, is_unreadable=True)
    moving = seconds[spread_mg >= MOTIONLESS_MG]
    strongest = np.full(MOVEMENT_SHOWN_S // BAR_S, -1)
    np.maximum.at(strongest, (seconds - start) // BAR_S, spread_mg)
    heights = np.clip(strongest * BAR_HEIGHT // FULL_BAR_MG, 1, BAR_HEIGHT)
    return Movement(
        start=from_second(start),
        end=now,
        last_sample=from_second(seconds[-1]) if len(seconds) else None,
        last_moved=from_second(moving[-1]) if len(moving) else None,
        bars="".join(f"M{at} {BAR_HEIGHT}v-{heights[at]}h1v{heights[at]}z" for at in np.flatnonzero(strongest >= 0)),
    )
