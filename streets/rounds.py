"""A worker's trail and timeline in, their passes out.

A round is a pure function of the stored positions, the timeline and the streets. It is matched again whenever one of
them changes. Once its trail has expired, its passes stay where they are, and only their outcomes follow the timeline.
"""

from collections.abc import Iterable
from datetime import date, datetime, timedelta
from math import inf
from time import monotonic
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from core import prepared
from core.clock import DAY, midnight, to_second
from core.jobs import attempt
from core.models import Jobs, Priority
from core.models.jobs import prepared_marking
from fleet.models import Site
from matching import passes, steps
from matching.geometry import Records
from registry.models import Activity, merges
from streets import packing, unseen
from streets.models import Round, StreetDay, StreetMap
from streets.town import Town
from timelines.models import Day, Shift
from timelines.models.days import TIME_TO_SEND
from timelines.packing import unpack_bout_records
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
# A pass's outcome when its trail was last matched, and how its seconds were then spent. The rest were unsure.
AS_MATCHED = np.dtype([("outcome", "u1"), ("sweeping_s", "<u4"), ("other_s", "<u4")])
BITS = np.dtype("u1")

BATCH = 25
POSITIONS_DUE = 2 * TIME_TO_SEND  # they may come a turn after their samples
LOOK_AGAIN = timedelta(minutes=15)  # while a shift lasts, since silence too changes what is known
NEARLY_ALL = 0.9  # of a pass's time


def passes_of(packed: packing.PackedBytes) -> Records:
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


def match_due(jobs: Jobs[Round], seconds: float = inf) -> None:
    """Match the due rounds, starting no batch after `seconds`.

    A claim and a commit take longer than matching one round, so a batch shares them.
    """
    deadline = monotonic() + seconds
    while monotonic() < deadline and (claimed := jobs.claim(BATCH)):
        results = {}
        with prepared.remembering():
            for job in claimed:
                with attempt([job]):
                    results[job] = _result_of(job)
        if results:
            with attempt(list(results)):
                for job in _store(results):
                    _put_back(job)


def _result_of(job: Round) -> dict[str, Any]:
    """The fields that a round is to have, with its next `due`."""
    day = next(iter(_day_of(job.worker_id, job.date)), None) if job.worker_id else None
    street_map = next(iter(_map_on(site_of(day).pk, job.date)), None) if day else None
    if not day or not street_map:
        return {}  # the passes outlive what they were made of

    now = timezone.now()
    shifts = _shifts_of(day.pk)
    if job.date < first_whole_date(site_of(day)):
        result = _revised(job, shifts)
    else:
        result = _matched(day, shifts, street_map.town, now)
        result |= {"site_id": street_map.site_id, "crew_id": day.crew_id, "end": day.end}
    return result | {"due": _next_look(day, shifts, now)}


@transaction.atomic
def _store(results: dict[Round, dict[str, Any]]) -> list[Round]:
    """Finish the rounds, and have each day added up again in which one changed. Return those that went stale meanwhile.

    It waits for no round. Whoever holds one is marking it stale, and may be about to wait for another of this batch.
    """
    batch = Round.objects.filter(pk__in=[job.pk for job in results])
    held = set(batch.select_for_update(skip_locked=True).values_list("pk", flat=True))
    stale = []
    changed_days = set()
    for job, result in results.items():
        is_news = any(getattr(job, field) != value for field, value in result.items() if field != "due")
        if job.pk not in held or not job.finish(**result):
            stale.append(job)
        elif is_news:
            site_ids = (job.site_id, result.get("site_id", job.site_id))
            changed_days |= {(site_id, job.date, Priority(job.priority)) for site_id in site_ids}
    for site_id, day, priority in sorted(changed_days):  # in one order, so that two workers cannot deadlock
        add_up_again(site_id, day, priority)
    return stale


def _put_back(job: Round) -> None:
    """Give a round the place in the queue that it had when it was claimed, since what it waited with is not stored."""
    nobody_elses = Q(claim=None) | Q(claim=job.claim)
    Round.objects.filter(nobody_elses, pk=job.pk).pending().update(due=job.due, claim=None, tries=0)


@prepared.select
def _day_of(worker_id: int, day: date) -> QuerySet[Day]:
    return Day.objects.select_related("worker__site", "crew__site").filter(worker=worker_id, date=day)


@prepared.remembered
@prepared.select
def _map_on(site_id: int, day: date) -> QuerySet[StreetMap]:
    return StreetMap.objects.in_use(site_id).filter(first_day__lte=day)[:1]


@prepared.select
def _shifts_of(day_id: int) -> QuerySet[Shift]:
    return Shift.objects.filter(day=day_id)


def _matched(day: Day, shifts: list[Shift], town: Town, now: datetime) -> dict[str, Any]:
    """The fields of a round, from its trail."""
    heard_until = to_second(now - POSITIONS_DUE)
    gaits = _gaits()
    sweeping_codes = [code for code, gait in gaits.items() if gait == steps.SWEEPING]
    overtime = unseen.find_overtime(day, shifts, midnight(day.date, site_of(day).zone), sweeping_codes)
    # Without a roster, a day without a shift may be a day off, or a day's work with a dead watch.
    anywhere = overtime.called_out or (not shifts and not day.rostered and day.end <= now)
    reach = np.zeros(len(town), bool)
    found = [np.zeros(0, passes.PASS)]
    for shift in shifts:
        fixes = steps.usable(worker_positions(day.worker_id, shift.start, shift.end))
        bouts = _bouts([shift], gaits)
        matched = passes.match(town, fixes, bouts)
        found.append(matched.passes)
        start, end = overtime.hours(shift)
        is_running = to_second(shift.end) > heard_until
        for gap in unseen.gaps_between(matched.followed, start, heard_until if is_running else end):
            if not len(matched.followed):
                anywhere = True
            elif moving_s := unseen.time_to_sweep(gap, bouts, shift):
                if is_running and gap[1] == heard_until:  # still silent, so the positions may yet come
                    anywhere = True
                else:
                    reach |= unseen.within_reach(town, gap, moving_s, fixes)

    stored = _as_stored(np.concatenate(found))
    return {
        "packed_passes": packing.pack_plain(stored, STORED_PASS),
        "packed_as_matched": packing.pack_plain(_as_matched(stored, _bouts(shifts, gaits)), AS_MATCHED),
        "unseen": anywhere,
        "packed_reach": packing.pack_plain(np.packbits(reach), BITS) if reach.any() else b"",
    }


def _revised(job: Round, shifts: list[Shift]) -> dict[str, Any]:
    """The fields of a round whose trail is gone, with the outcomes that the timeline now bears out.

    Nothing says where on a pass the worker was at each moment, so one that has changed only in part is in doubt.
    """
    found = passes_of(job.packed_passes).copy()
    then = packing.unpack_plain(job.packed_as_matched, AS_MATCHED)
    if not len(then):
        return {}
    now = _as_matched(found, _bouts(shifts, _gaits()))
    seconds = found["end"].astype(float) - found["start"]
    changed_s = np.maximum(*(np.abs(now[spent].astype(float) - then[spent]) for spent in ("sweeping_s", "other_s")))

    is_same = changed_s <= (1 - NEARLY_ALL) * seconds
    is_passed = (now["sweeping_s"] == 0) & (now["other_s"] >= NEARLY_ALL * seconds)
    was_there = found["percent"] >= 100 * passes.LIKELY
    is_slow_enough = found["to_m"] - found["from_m"] <= steps.FASTEST_SWEEPING * seconds
    is_swept = (now["sweeping_s"] >= NEARLY_ALL * seconds) & was_there & is_slow_enough
    revised = np.select([is_passed, is_swept], [passes.PASSED, passes.SWEPT], passes.PERHAPS_SWEPT)
    found["outcome"] = np.where(is_same, then["outcome"], revised)
    return {"packed_passes": packing.pack_plain(found, STORED_PASS)}


def add_up_again(site_id: int, day: date, priority: Priority) -> None:
    if not _mark_street_day(priority, site_id, day):
        StreetDay.objects.bulk_create([StreetDay(site_id=site_id, date=day, priority=priority)], ignore_conflicts=True)


@prepared_marking
def _mark_street_day(site_id: int, day: date) -> Jobs[StreetDay]:
    return StreetDay.objects.filter(site=site_id, date=day)


def gait_of(activity: Activity) -> int:
    if activity.sweeps_street:
        return steps.SWEEPING
    return steps.WALKING if activity.kind == Activity.Kind.TRAVEL else steps.STANDING


@prepared.remembered
def _gaits() -> dict[int, int]:
    """The gait of each activity, by its id."""
    activities = _activities()
    gaits = {activity.pk: gait_of(activity) for activity in activities}
    if any(activity.merged_into_id for activity in activities):
        gaits |= {merged: gaits[target] for merged, target in merges().items()}
    return gaits


@prepared.select
def _activities() -> QuerySet[Activity]:
    return Activity.objects.all()


def _bouts(shifts: list[Shift], gaits: dict[int, int]) -> Records:
    """The timeline of these shifts, as steps.BOUT."""
    parts = [np.zeros(0, steps.BOUT)]
    for shift in shifts:
        stored = unpack_bout_records(shift.packed_bouts)
        bouts = np.zeros(len(stored), steps.BOUT)
        bouts["end"] = to_second(shift.start) + np.cumsum(stored["length"], dtype=np.int64)
        bouts["start"] = bouts["end"] - stored["length"]
        bouts["gait"] = [gaits.get(code, steps.UNSURE) for code in stored["activity"].tolist()]
        bouts["confidence"] = stored["permille"] / 1000
        parts.append(bouts)
    return np.concatenate(parts)


def _as_matched(found: Records, bouts: Records) -> Records:
    as_matched = np.zeros(len(found), AS_MATCHED)
    as_matched["outcome"] = found["outcome"]
    as_matched["sweeping_s"] = _seconds_in(found, bouts.compress(bouts["gait"] == steps.SWEEPING))
    as_matched["other_s"] = _seconds_in(found, bouts.compress(np.isin(bouts["gait"], (steps.WALKING, steps.STANDING))))
    return as_matched


def _seconds_in(found: Records, bouts: Records) -> Records:
    """How many seconds of each pass lie in these bouts."""
    if not len(bouts):
        return np.zeros(len(found))
    lengths = bouts["end"] - bouts["start"]
    moments = np.column_stack([bouts["start"], bouts["end"]]).ravel()
    until_then = np.column_stack([np.cumsum(lengths) - lengths, np.cumsum(lengths)]).ravel()
    seconds: Records = np.interp(found["end"], moments, until_then) - np.interp(found["start"], moments, until_then)
    return seconds.round()


def _as_stored(found: Records) -> Records:
    stored = np.zeros(len(found), STORED_PASS)
    for field in ("segment", "from_m", "to_m", "outcome"):
        stored[field] = found[field]
    stored["start"] = found["start"].round()
    stored["end"] = found["end"].round()
    stored["percent"] = (100 * found["confidence"]).round()
    return stored


def _next_look(day: Day, shifts: list[Shift], now: datetime) -> datetime | None:
    """When the round may change though nothing arrives."""
    if unfinished := [shift for shift in shifts if shift.end > now - POSITIONS_DUE]:
        return max(now, unfinished[0].start) + LOOK_AGAIN
    if not shifts and not day.rostered and day.end > now:
        return day.end
    return None
