"""Positions into storage, and out again. This knows only devices: `timelines.trails` decides who may see what."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from uuid import uuid4

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from core import bulk, files, prepared
from core.clock import DAY, midnight
from core.errors import LostFile
from core.models import Loss
from core.personal_data import watch_data_stored
from uploads import fixes
from uploads.fixes import DAY_MS, Fixes
from uploads.models import MisdatedPositions, PositionSettings, Trail, TrailDay, WatchSession
from uploads.samples import EARLIEST, LARGEST_CLOCK_ERROR, hold_device
from uploads.signals import positions_stored

ROW_MS = 600_000  # a row is rewritten with each new fix, so it holds few
# Time to enter a roster or a hand-over that was forgotten, before the positions that lie outside a shift are deleted.
UNSORTED_FOR = timedelta(days=2)


def collected() -> bool:
    """Whether an admin has turned positions on."""
    return any(_switch())


@prepared.select
def _switch() -> QuerySet[PositionSettings, bool]:
    return PositionSettings.objects.values_list("collected", flat=True)


def set_collected(on: bool) -> None:
    PositionSettings.objects.update_or_create(pk=1, defaults={"collected": on})


def whole_since() -> datetime | None:
    """The time before which retention has deleted trails, if it has deleted any."""
    return next(iter(_expired_before()), None)


@prepared.select
def _expired_before() -> QuerySet[PositionSettings, datetime | None]:
    return PositionSettings.objects.values_list("expired_before", flat=True)


def possible_times() -> tuple[datetime, datetime]:
    """From 2010 until a clock's error from now."""
    return EARLIEST, timezone.now() + LARGEST_CLOCK_ERROR


def possible(new: Fixes) -> Fixes:
    """Those that lie neither before 2010 nor in the future."""
    return new[fixes.within(new, [possible_times()])]


@transaction.atomic(savepoint=False)
def store(device_id: int, new: Fixes) -> None:
    """Add fixes to a device's trail. Those that it holds already change nothing."""
    hold_device(device_id)
    for day in fixes.grouped(new, DAY_MS).values():
        if _add_to_day(device_id, day):
            start, end = fixes.span(day)
            positions_stored.send(Trail, device_id=device_id, start=start, end=end)
            watch_data_stored.send(Trail, device_id=device_id, start=start, end=end)


def _add_to_day(device_id: int, new: Fixes) -> bool:
    """Merge fixes of one day into their rows, and say whether any row changed."""
    by_row = fixes.grouped(new, ROW_MS)
    covered = fixes.from_ms(min(by_row) * ROW_MS), fixes.from_ms((max(by_row) + 1) * ROW_MS)
    rows = {fixes.to_ms(row.start) // ROW_MS: row for row in _loose_rows(device_id, *covered)}
    added = []
    changed = False
    for number, part in by_row.items():
        if not (row := rows.get(number)):
            added.append(_holding(Trail(device_id=device_id), part))
            continue
        known = readable([row])
        merged = fixes.join([known, part])
        if not np.array_equal(merged, known):
            _holding(row, merged)
            _update_row(row.pk, start=row.start, end=row.end, size=row.size, data=row.data)
            changed = True
    bulk.insert(Trail, [vars(row) for row in added])
    if not rows:  # a day with a loose row has its job already
        plan_packing(device_id, covered[0].date())
    return changed or bool(added)


@prepared.select
def _loose_rows(device_id: int, start: datetime, end: datetime) -> QuerySet[Trail]:
    return Trail.objects.filter(device=device_id, file="").during(start, end)


@prepared.update
def _update_row(pk: int, **fields: object) -> prepared.Update:
    return Trail.objects.filter(pk=pk), fields


def _holding(row: Trail, contents: Fixes) -> Trail:
    row.start, row.end = fixes.span(contents)
    row.data = fixes.encode(contents)
    row.size = len(row.data)
    return row


def plan_packing(device_id: int, day: date) -> None:
    """Have a day packed two days from now, unless it is due sooner."""
    job = {"device_id": device_id, "date": day, "due": timezone.now() + UNSORTED_FOR}
    bulk.insert(TrailDay, [job], skip_existing=True)


def device_fixes(device_id: int, start: datetime, end: datetime) -> Fixes:
    """All that is held of a device's time, on shift or not. What is lost is left out."""
    while True:
        with suppress(Trail.DoesNotExist):  # a row was packed or erased a moment ago
            found = readable(_rows(device_id, start, end))
            return found[fixes.within(found, [(start, end)])]


@prepared.select
def _rows(device_id: int, start: datetime, end: datetime) -> QuerySet[Trail]:
    # A shift has dozens of rows, whose times would take longer to parse than their fixes.
    return Trail.objects.filter(device=device_id).during(start, end).only("device", "file", "data")


def readable(rows: Iterable[Trail]) -> Fixes:
    """The fixes of these rows, but for what is lost. Raises DoesNotExist if a row's file was replaced meanwhile."""
    parts = []
    for row in rows:
        with suppress(LostFile, ValueError):
            parts.append(_read(row))
    return fixes.join(parts)


def _read(row: Trail) -> Fixes:
    if not row.file:
        return fixes.decode(bytes(row.data))
    about = f"{row.device}, {row.start:%Y-%m-%d}"
    return files.read(str(row.file), fixes.decode, about, row=Trail.objects.filter(pk=row.pk))


def pack_day(job: TrailDay, kept_times: list[tuple[datetime, datetime]]) -> None:
    """Put the day's fixes that lie in these times into one file, and delete the others."""
    start = midnight(job.date, UTC)
    of_day = Trail.objects.filter(device=job.device_id).during(start, start + DAY)
    while True:
        rows = list(of_day.all())
        with suppress(Trail.DoesNotExist):
            found = readable(rows)
            # A lost file keeps its row, so that it can still be put back.
            lost = set(Loss.objects.filter(name__in=[row.file for row in rows]).values_list("name", flat=True))
            replaced = [row for row in rows if row.file.name not in lost]
            on_shift = fixes.within(found, kept_times)
            unchanged = on_shift.all() and len(replaced) == 1 and replaced[0].file
            if unchanged or _replace(job.device_id, replaced, found[on_shift], packed=True):
                break
    with transaction.atomic():
        hold_device(job.device_id)
        TrailDay.objects.filter(pk=job.pk, claim=job.claim).delete()
        if of_day.filter(file="").exists():  # more came while it was packed
            plan_packing(job.device_id, job.date)


def cut(device_id: int, start: datetime, end: datetime) -> None:
    """Take a stretch of time out of a device's trail. A lost file cannot be cut, and goes whole."""
    for pk in Trail.objects.filter(device=device_id).during(start, end).values_list("pk", flat=True):
        if not _cut_row(pk, start, end):
            cut(device_id, start, end)  # it was packed meanwhile
            return


@transaction.atomic
def remove(device_id: int, start: datetime, end: datetime) -> None:
    """Like `cut`, but for positions that were never true: what was worked out from them is worked out again."""
    hold_device(device_id)
    removed = device_fixes(device_id, start, end)
    cut(device_id, start, end)
    for day in fixes.grouped(removed, DAY_MS).values():
        first, last = fixes.span(day)
        positions_stored.send(Trail, device_id=device_id, start=first, end=last)


def _cut_row(pk: int, start: datetime, end: datetime) -> bool:
    try:
        row = Trail.objects.get(pk=pk)
        found = readable([] if start <= row.start and row.end <= end else [row])
    except Trail.DoesNotExist:
        return False
    return _replace(row.device_id, [row], found[~fixes.within(found, [(start, end)])], packed=bool(row.file))


def _replace(device_id: int, rows: list[Trail], kept: Fixes, *, packed: bool) -> bool:
    """Replace rows with one that holds `kept`. If one has changed meanwhile, do nothing and return False."""
    new = _holding(Trail(device_id=device_id), kept) if len(kept) else None
    if new and packed:
        new.file = default_storage.save(f"positions/{device_id}/{uuid4().hex}", ContentFile(bytes(new.data)))
        new.data = b""
    with transaction.atomic():
        hold_device(device_id)
        current = Trail.objects.filter(pk__in=[row.pk for row in rows])
        if {row.pk: bytes(row.data) for row in current} != {row.pk: bytes(row.data) for row in rows}:
            files.discard([str(new.file)] if new and packed else [])
            return False
        current.delete()
        files.discard(str(row.file) for row in rows if row.file)
        if new:
            new.save()
    return True


@transaction.atomic
def expire(rows: list[Trail]) -> None:
    """Delete these rows with their files. It sends no signal, so what was worked out from them stays."""
    Trail.objects.filter(pk__in=[row.pk for row in rows]).delete()
    files.discard(str(row.file) for row in rows if row.file)
    newest = max(row.end for row in rows)
    PositionSettings.objects.filter(Q(expired_before=None) | Q(expired_before__lt=newest)).update(expired_before=newest)


def store_misdated(session: WatchSession, new: Fixes, *, corrected: bool) -> None:
    """Keep fixes that were dated by a wrong clock. If their samples were `corrected`, they move by as much."""
    row, _ = MisdatedPositions.objects.get_or_create(device=session.device, session=session, data=fixes.encode(new))
    if corrected and session.clock_offset_s is not None:
        move_misdated([row], session.clock_offset_s)


@transaction.atomic
def move_misdated(rows: list[MisdatedPositions], offset_s: float) -> None:
    """Put fixes of one device into its trail, this far from their stated times, and take them from where they were."""
    shift_ms = round(offset_s * 1000)
    moving = [(row, fixes.decode(bytes(row.data))) for row in rows if row.shift_ms != shift_ms]
    if not moving:
        return
    device_id = rows[0].device_id
    hold_device(device_id)
    placed = [fixes.shifted(stated, row.shift_ms) for row, stated in moving if row.shift_ms is not None]
    _withdraw(device_id, possible(fixes.join(placed)))
    store(device_id, possible(fixes.join(fixes.shifted(stated, shift_ms) for _, stated in moving)))
    MisdatedPositions.objects.filter(pk__in=[row.pk for row, _ in moving]).update(shift_ms=shift_ms)


def _withdraw(device_id: int, placed: Fixes) -> None:
    """Take exactly these fixes out of a trail, in a transaction that holds the device."""
    for day in fixes.grouped(placed, DAY_MS).values():
        start, end = fixes.span(day)
        for row in Trail.objects.filter(device=device_id).during(start, end):
            found = readable([row])
            if len(found):
                _replace(device_id, [row], found[~np.isin(found, day)], packed=bool(row.file))
        positions_stored.send(Trail, device_id=device_id, start=start, end=end)


def forget_misdated() -> None:
    """Nobody knows that these lie in a shift, so they are kept no longer than those that do not."""
    MisdatedPositions.objects.filter(received__lt=timezone.now() - UNSORTED_FOR).delete()
