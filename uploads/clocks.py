"""Moving a session's samples to when they were really recorded."""

from copy import copy
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, F, Max, Min, Q, QuerySet
from django.utils.translation import gettext as _

from core.errors import Refusal
from fleet.models import Assignment
from uploads import bundles, positions, samples
from uploads.models import Upload, Uploads, WatchSession


class Placement(NamedTuple):
    """Where a session's samples lie in time, and what that touches."""

    start: datetime
    end: datetime
    wearers: list[Assignment]
    overlaps: bool  # the watch has other samples in that time


def sessions_with_bad_clock() -> QuerySet[WatchSession]:
    """Each with its held uploads' `count`, the time at which the `first` says it began, and when the `last` came."""
    sessions = WatchSession.objects.filter(uploads__bad_clock=True).select_related("device")
    return sessions.annotate(count=Count("uploads"), first=Min("uploads__start"), last=Max("uploads__received"))


def with_extent(sessions: QuerySet[WatchSession]) -> QuerySet[WatchSession]:
    """Each with the `start` and `end` of its samples, and the number of uploads that are `held` back."""
    held = Count("uploads", filter=Q(uploads__bad_clock=True))
    return sessions.annotate(start=Min("uploads__start"), end=Max("uploads__end"), held=held)


def movable(session: WatchSession) -> Uploads:
    """The rows that a correction moves: all of a file, and of a watch's session those whose clock was wrong."""
    rows = Upload.objects.filter(session=session)
    return rows if session.from_file else rows.filter(Q(bad_clock=True) | ~Q(shift_us=0))


def stated_start(session: WatchSession) -> datetime | None:
    """When the samples that can be moved began, by the watch's own clock."""
    starts = movable(session).values_list("start", "shift_us")
    return min((start - timedelta(microseconds=shift_us) for start, shift_us in starts), default=None)


def likely_offset_s(session: WatchSession) -> float | None:
    """The best guess at the seconds to add to the watch's times. A file gives no hint."""
    held = session.uploads.filter(bad_clock=True)
    if not held.exists():
        return session.clock_offset_s or 0
    if session.clock_error_s is not None:
        return -round(session.clock_error_s)
    if session.from_file:
        return None
    # Samples cannot arrive before they are measured, so the promptest upload comes closest.
    lag: timedelta = held.aggregate(lag=Min(F("received") - F("end")))["lag"]
    return int(lag.total_seconds())


def placement_now(session: WatchSession) -> Placement | None:
    """Where those of the movable samples lie that are in timelines."""
    rows = list(movable(session).filter(bad_clock=False).defer("index"))
    return _placement(session, rows) if rows else None


def placement_with(session: WatchSession, offset_s: float) -> Placement:
    """Where `correct` would put the samples. Refuses an offset that gives none of them a possible time."""
    rows = [row for row in movable(session).defer("index") if samples.move(row, offset_s)]
    if not rows:
        raise Refusal(_("The samples would then lie before 2010 or in the future."))
    return _placement(session, rows)


def correct(session: WatchSession, offset_s: float) -> int:
    """Move the session's misdated uploads, past and to come, and say how many still have no possible time.

    A row at a time, so that no other watch waits long. Calling it again finishes what a crash broke off.
    """
    placement_with(session, offset_s)
    session.clock_offset_s = offset_s
    session.save(update_fields=["clock_offset_s"])
    positions.move_misdated(list(session.misdated_positions.all()), offset_s)
    done = 0
    while True:
        with transaction.atomic():
            samples.hold_device(session.device_id)
            if not (row := movable(session).filter(pk__gt=done).order_by("pk").first()):
                return session.uploads.filter(bad_clock=True).count()
            _move(row, offset_s)
        done = row.pk


def _move(row: Upload, offset_s: float) -> None:
    moved = copy(row)
    if not samples.move(moved, offset_s):
        return
    moved.save(update_fields=["start", "end", "shift_us", "bad_clock"])
    samples.plan_packing(moved)
    for before, after in zip(samples.load(row), bundles.split(moved), strict=True):
        if not row.bad_clock:  # the time that it leaves changes too
            samples.announce(before.upload, before.recording)
        samples.announce(after, before.recording)


def _placement(session: WatchSession, rows: list[Upload]) -> Placement:
    start = min(row.start for row in rows)
    end = max(row.end for row in rows)
    wearers = Assignment.objects.filter(device=session.device_id).during(start, end).select_related("worker")
    others = Upload.objects.filter(device=session.device_id).exclude(pk__in=movable(session))
    return Placement(start, end, list(wearers.order_by("start")), others.during(start, end).exists())
