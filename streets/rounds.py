"""A worker's trail and timeline in, their passes out.

A round is a pure function of the stored positions, the timeline and the streets. It is matched again whenever one of
them changes, for as long as the trail is kept.
"""

from collections.abc import Iterable
from datetime import date, datetime, timedelta

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from core.clock import DAY, to_second
from core.models import Priority
from fleet.models import Site
from matching import passes, steps
from matching.geometry import Doubles, Records
from registry.models import Activity, merges
from streets import packing
from streets.models import Round, StreetDay, StreetMap
from streets.town import Flags, Town
from timelines.models import Day, Shift
from timelines.models.days import TIME_TO_SEND
from timelines.trails import worker_positions
from uploads import positions

STORED_PASS = np.dtype(
    [
        ("segment", "<u4"),
        ("from_m", "<f4"),
        ("to_m", "<f4"),
        ("start", "<u4"),  # seconds since 1970
        ("end", "<u4"),
        ("outcome", "u1"),  # of matching.passes
        ("percent", "u1"),  # how sure
    ]
)
BITS = np.dtype("u1")

POSITIONS_DUE = 2 * TIME_TO_SEND  # they may come a turn after their samples
LOOK_AGAIN = timedelta(minutes=15)  # while a shift lasts, since silence too changes what is known
BETWEEN_FIXES_S = 75  # this much sweeping goes unseen at a shift's ends even with a fix every minute
UNSEEN_PACE = 1.5  # m/s: how fast someone may have got about in a gap
UNSEEN_MARGIN_M = 50


def passes_of(packed: packing.Stored) -> Records:
    return packing.unpack_plain(packed, STORED_PASS)


def swept_m(found: Records) -> float:
    swept = found[found["outcome"] == passes.SWEPT]
    return float((swept["to_m"] - swept["from_m"]).sum())


def first_whole_date(site: Site) -> date:
    """From this date on, no trail of the site has begun to expire."""
    since = positions.whole_since()
    return site.date_of(since) + DAY if since else date.min


def days_of(site: Site) -> QuerySet[Day]:
    """The workers' days that were spent at a site. A worker who moves to another leaves their past here."""
    return Day.objects.filter(Q(crew__site=site) | Q(crew=None, worker__site=site))


def site_of(day: Day) -> Site:
    return day.crew.site if day.crew else day.worker.site


def add_rounds(site_id: int, days: Iterable[tuple[int, date, datetime, int | None]], priority: Priority) -> None:
    """Give a round to those of these days that lack one. A day is a worker's id, a date, an end and a crew's id."""
    rounds = (
        Round(site_id=site_id, worker_id=worker_id, date=day, end=end, crew_id=crew_id, priority=priority)
        for worker_id, day, end, crew_id in days
    )
    Round.objects.bulk_create(rounds, batch_size=500, ignore_conflicts=True)


def match_again(rounds: QuerySet[Round], priority: Priority) -> int:
    """Mark as stale those of the rounds that still have a worker, and say how many they are."""
    return Round.objects.filter(pk__in=rounds.filter(worker__isnull=False)).mark_stale(priority)


def match_round(job: Round) -> None:
    day = (
        Day.objects.select_related("worker__site", "crew__site")
        .filter(worker__in=[job.worker_id], date=job.date)
        .first()
    )
    street_map = StreetMap.objects.on(site_of(day), job.date) if day else None
    if not day or not street_map or job.date < first_whole_date(site_of(day)):
        return  # the passes outlive what they were made of

    now = timezone.now()
    heard_until = now - POSITIONS_DUE
    shifts = list(day.shifts.all())
    gaits = _gaits()
    found = []
    reach = np.zeros(len(street_map.town), bool)
    # Without a roster, a day without a shift may be a day off, or a day's work with a dead watch.
    unseen = not shifts and not day.rostered and day.end <= now
    for shift in shifts:
        fixes = worker_positions(day.worker, shift.start, shift.end)
        bouts = _bouts(shift, gaits)
        matched = passes.match(street_map.town, fixes, bouts)
        found.append(matched.passes)
        gaps = _gaps(matched.followed, to_second(shift.start), to_second(min(shift.end, heard_until)))
        if len(matched.followed):
            reach |= _within_reach(street_map.town, gaps, fixes, bouts, shift)
        elif len(gaps):
            unseen = True

    result = {
        "site_id": street_map.site_id,
        "crew_id": day.crew_id,
        "end": day.end,
        "packed_passes": _packed(found),
        "unseen": unseen,
        "packed_reach": packing.pack_plain(np.packbits(reach), BITS) if reach.any() else b"",
    }
    with transaction.atomic():
        if job.finish(due=_next_look(day, shifts, now, heard_until), **result):
            for site_id in {job.site_id, street_map.site_id}:
                add_up_again(site_id, job.date, Priority(job.priority))


def add_up_again(site_id: int, day: date, priority: Priority) -> None:
    if not StreetDay.objects.filter(site=site_id, date=day).mark_stale(priority):
        StreetDay.objects.bulk_create([StreetDay(site_id=site_id, date=day, priority=priority)], ignore_conflicts=True)


def gait_of(activity: Activity) -> int:
    if activity.sweeps_street:
        return steps.SWEEPING
    return steps.WALKING if activity.kind == Activity.Kind.TRAVEL else steps.STANDING


def _gaits() -> dict[int, int]:
    """The gait of each activity, by its id."""
    gaits = {activity.pk: gait_of(activity) for activity in Activity.objects.all()}
    return gaits | {merged: gaits[target] for merged, target in merges().items()}


def _bouts(shift: Shift, gaits: dict[int, int]) -> Records:
    whole = shift.bouts(now=shift.end + TIME_TO_SEND)
    rows = [(bout.start, bout.end, gaits.get(bout.activity, steps.UNSURE), bout.confidence) for bout in whole]
    return np.array(rows, steps.BOUT)


def _gaps(followed: Doubles, start: int, end: int) -> Doubles:
    """The spans between `start` and `end` that were not followed. Its shape is (gaps, 2)."""
    gaps = np.concatenate([[start], followed.ravel(), [end]]).clip(max=end).reshape(-1, 2)
    lasting: Doubles = gaps[gaps[:, 1] > gaps[:, 0]]
    return lasting


def _within_reach(town: Town, gaps: Doubles, fixes: Records, bouts: Records, shift: Shift) -> Flags:
    """The segments that the worker could have reached during the gaps, given the fixes on either side."""
    reach = np.zeros(len(town), bool)
    fixes = steps.usable(fixes)
    places = town.plane.to_metres(np.column_stack([fixes["lon"], fixes["lat"]]))
    for start, end in gaps:
        seconds = _seconds_by_gait(bouts, shift, start, end)
        perhaps_sweeping_s = seconds[steps.SWEEPING] + seconds[steps.UNSURE]
        moving_s = perhaps_sweeping_s + seconds[steps.WALKING]
        if perhaps_sweeping_s <= BETWEEN_FIXES_S and moving_s <= steps.MAX_DROP_OUT_S:
            continue
        # Out from the last fix and on to the next. At either end of the shift, only one of them is known.
        known = [moment for moment in (start, end) if fixes["time"][0] - 1 <= moment <= fixes["time"][-1]]
        sides = places[np.searchsorted(fixes["time"], known)]
        detour_m = sum(np.hypot(*(town.middles - side).T) - town.length_m / 2 for side in sides)
        reach |= detour_m <= UNSEEN_PACE * moving_s + UNSEEN_MARGIN_M
    return reach


def _seconds_by_gait(bouts: Records, shift: Shift, start: float, end: float) -> Doubles:
    """How a gap was spent. No positions are kept in the planned break, so there only sure sweeping counts."""

    def between(start: float, end: float) -> Doubles:
        overlaps = (np.minimum(bouts["end"], end) - np.maximum(bouts["start"], start)).clip(min=0)
        return np.bincount(bouts["gait"], overlaps, minlength=steps.UNSURE + 1).astype(np.float64)

    seconds = between(start, end)
    if shift.break_start and shift.break_end:
        in_break = between(max(start, to_second(shift.break_start)), min(end, to_second(shift.break_end)))
        in_break[steps.SWEEPING] = 0
        seconds -= in_break
    return seconds


def _packed(found: list[Records]) -> bytes:
    joined = np.concatenate([np.zeros(0, passes.PASS), *found])
    stored = np.zeros(len(joined), STORED_PASS)
    for field in ("segment", "from_m", "to_m", "outcome"):
        stored[field] = joined[field]
    stored["start"] = joined["start"].round()
    stored["end"] = joined["end"].round()
    stored["percent"] = (100 * joined["confidence"]).round()
    return packing.pack_plain(stored, STORED_PASS)


def _next_look(day: Day, shifts: list[Shift], now: datetime, heard_until: datetime) -> datetime | None:
    """When the round may change though nothing arrives."""
    if unfinished := [shift for shift in shifts if shift.end > heard_until]:
        return max(now, unfinished[0].start) + LOOK_AGAIN
    if not shifts and not day.rostered and day.end > now:
        return day.end
    return None
