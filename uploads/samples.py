"""Samples into storage, and out again."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from core import bulk, prepared
from core.clock import DAY, from_micros, from_second, midnight, to_micros
from core.errors import LostFile, Refusal
from core.models import Loss
from fleet.models import Device
from recognition.formats import spread_in_place
from recognition.signal.overlaps import merge
from recognition.signal.recording import MICROS, Recording
from uploads import bundles, codec, files
from uploads.errors import TooMuch
from uploads.models import LONGEST_UPLOAD, PackingDay, Upload, WatchSession
from uploads.signals import samples_stored

EARLIEST = datetime(2010, 1, 1, tzinfo=UTC)
LAST_MICROS = to_micros(datetime(9000, 1, 1, tzinfo=UTC))
LARGEST_CLOCK_ERROR = timedelta(minutes=10)
OLDEST_SENT = timedelta(days=365)  # no watch keeps its samples for longer, though a logger's file may be older
SETTLED_AFTER = timedelta(hours=1)  # a day is packed when it has been over, and has received nothing, for this long


class Stored(NamedTuple):
    """A single upload, with its bytes and its samples as the watch sent them. Both are None if its file is lost."""

    upload: Upload
    data: bytes | None
    recording: Recording | None


def store(
    device: Device, session_name: str, recording: Recording, *, clock_is_suspect: bool = False, from_file: bool = False
) -> Upload:
    """Store samples, so that they are on disk when this returns. A repeat gives the upload that it repeats."""
    written = write(device.pk, recording, codec.encode(recording))
    with transaction.atomic(savepoint=False):
        hold_device(device.pk)
        return register(written, session_name, recording, clock_is_suspect=clock_is_suspect, from_file=from_file)


def write(device_id: int, recording: Recording, data: bytes) -> Upload:
    """Write the samples' stored form to a file, and give its unsaved row. This half of `store` needs no transaction."""
    check_span(recording)
    upload = describe(Upload(device_id=device_id), recording, data)
    upload.file = files.save(device_id, ContentFile(data))
    return upload


def describe(upload: Upload, recording: Recording, data: bytes) -> Upload:
    """Fill in what a row says of its samples. `recording` is as the watch sent it, and `data` is its stored form."""
    upload.start, upload.end = span(_corrected(recording, upload))
    upload.samples = len(recording)
    upload.size = len(data)
    upload.digest = bundles.digest_of(data)
    return upload


def register(
    upload: Upload, session_name: str, recording: Recording, *, clock_is_suspect: bool, from_file: bool = False
) -> Upload:
    """Save the row that `write` gave, and tell timelines. Call it in a transaction that holds the device."""
    if found := find_repeat(upload, maybe_packed=clock_is_suspect or not _is_live(upload)):
        return _answer_repeat(*found, new_file=upload.file, recording=recording)
    upload.session = _session(upload.device_id, session_name, from_file)
    upload.bad_clock = clock_is_suspect or not is_plausible(upload.start, upload.end)
    if (upload.bad_clock or from_file) and upload.session.clock_offset_s is not None:
        move(upload, upload.session.clock_offset_s)
    [upload.pk] = bulk.insert(Upload, [vars(upload)])
    if not upload.bad_clock:
        plan_packing(upload)
        announce(upload, recording)
    return upload


def _session(device_id: int, name: str, from_file: bool) -> WatchSession:
    """The device's session of this name, made if it is new. The caller holds the device."""
    if known := _sessions_named(device_id, name):
        return known[0]
    return WatchSession.objects.create(device_id=device_id, name=name, from_file=from_file)


@prepared.select
def _sessions_named(device_id: int, name: str) -> QuerySet[WatchSession]:
    return WatchSession.objects.filter(device=device_id, name=name)


@prepared.select
def _rows_with_digest(device_id: int, digest: str) -> QuerySet[Upload]:
    return Upload.objects.filter(device=device_id, digest=digest)


def find_repeat(new: Upload, *, maybe_packed: bool = True) -> tuple[Upload, Upload] | None:
    """The stored upload that has the same samples, and before it the row that it is in."""
    if same := _rows_with_digest(new.device_id, new.digest):
        return same[0], same[0]
    if not maybe_packed:
        return None
    own = Upload.objects.filter(device=new.device_id)
    shifts = {0, *own.exclude(shift_us=0).values_list("shift_us", flat=True).distinct()}
    for shift_us in shifts:
        start = to_micros(new.start) - new.shift_us + shift_us
        if not 0 < start < LAST_MICROS:
            continue
        first_second = from_micros(start), from_micros(start + MICROS)
        for row in own.during(*first_second).filter(shift_us=shift_us, last_id__isnull=False):
            for single in bundles.split(row, *first_second):
                if single.digest == new.digest:
                    return row, single
    return None


def _is_live(upload: Upload) -> bool:
    """Whether the samples are too new to have been packed."""
    return abs(timezone.now() - upload.start) < SETTLED_AFTER


def _answer_repeat(row: Upload, repeated: Upload, new_file: str, recording: Recording) -> Upload:
    """Keep the new copy only if the stored one is lost: once it is answered, the watch deletes its own."""
    try:
        data = files.stored_bytes(row, repeated.position - row.position, repeated.size)
    except LostFile:
        data = b""
    if bundles.digest_of(data) == repeated.digest:
        default_storage.delete(new_file)
        return repeated
    others = [single for single in bundles.split(row) if single.pk != repeated.pk]
    [healed] = bundles.split(repeated)
    healed.file = new_file
    healed.position = 0
    healed.packed = False
    replace_rows([row], [*others, healed])
    if not healed.bad_clock:
        plan_packing(healed)
        announce(healed, recording)
    return healed


def replace_rows(rows: list[Upload], singles: list[Upload]) -> None:
    """Swap rows for those that stand for these single uploads. Call it in a transaction that holds the device."""
    Upload.objects.filter(pk__in=[row.pk for row in rows]).delete()
    Upload.objects.bulk_create(bundles.join(singles))
    files.discard_unused(row.file for row in rows)


def move(upload: Upload, offset_s: float) -> bool:
    """Date a row this far from what its watch said, without saving, and say whether that is a possible time."""
    shift_us = round(offset_s * MICROS)
    try:
        change = timedelta(microseconds=shift_us - upload.shift_us)
        start = upload.start + change
        end = upload.end + change
    except OverflowError:
        return False
    if not is_plausible(start, end):
        return False
    upload.start = start
    upload.end = end
    upload.shift_us = shift_us
    upload.bad_clock = False
    return True


def announce(upload: Upload, recording: Recording | None) -> None:
    """Tell later packages that a single upload's time has changed. `recording` is as sent, or None if it is lost."""
    if recording is None:
        seconds = np.arange(to_micros(upload.start), to_micros(upload.end), MICROS)
        placed = Recording(seconds, np.zeros((len(seconds), 3), np.int16))  # listeners look only at the times
    else:
        placed = _corrected(recording, upload)
    samples_stored.send(Upload, device_id=upload.device_id, recording=placed)


def _corrected(recording: Recording, upload: Upload) -> Recording:
    return recording.shifted(upload.shift_us) if upload.shift_us else recording


def plan_packing(upload: Upload) -> None:
    """Have the upload's day packed once it has settled. Each further upload puts that off."""
    day = upload.start.astimezone(UTC).date()
    due = max(midnight(day + DAY, UTC), timezone.now()) + SETTLED_AFTER
    if not _put_off_packing(upload.device_id, day, due):
        PackingDay.objects.bulk_create(
            [PackingDay(device_id=upload.device_id, date=day, due=due)], ignore_conflicts=True
        )


@prepared.update
def _put_off_packing(device_id: int, day: date, due: datetime) -> prepared.Update:
    return PackingDay.objects.filter(device=device_id, date=day), {"due": due, "claim": None, "tries": 0, "error": ""}


def hold_device(device_id: int) -> None:
    """Make writers of one device's rows take turns, so that they cannot deadlock. SQLite has only one writer anyway."""
    if transaction.get_connection().features.has_select_for_update:
        _lock_device(device_id)


@prepared.select
def _lock_device(pk: int) -> QuerySet[Device, int]:
    return Device.objects.select_for_update(no_key=True).filter(pk=pk).values_list("pk", flat=True)


def check_times(recording: Recording) -> None:
    """Refuse times that no calendar can show."""
    if recording.times[0] < -LAST_MICROS // 10 or recording.times[-1] >= LAST_MICROS:
        raise Refusal("The samples' times are not dates: check their unit.")


def check_span(recording: Recording) -> None:
    start, end = span(recording)
    if end - start > LONGEST_UPLOAD:
        raise TooMuch("The samples of one upload must lie within 24 hours: send them in several.")


def is_plausible(start: datetime, end: datetime) -> bool:
    return start >= EARLIEST and end <= timezone.now() + LARGEST_CLOCK_ERROR


def is_too_old_to_be_sent(recording: Recording) -> bool:
    return from_micros(recording.times[0]) < timezone.now() - OLDEST_SENT


def span(recording: Recording) -> tuple[datetime, datetime]:
    """From the first sample to one step after the last."""
    times = recording.times
    step = min(times[-1] - times[-2], MICROS) if len(times) > 1 else 1
    return from_micros(times[0]), from_micros(times[-1] + step)


def load(row: Upload, start: datetime | None = None, end: datetime | None = None) -> Iterator[Stored]:
    """The single uploads of a row, or those that touch a time, from one read. What is lost is listed as such."""
    if not (singles := bundles.split(row, start, end)):
        return
    first = singles[0].position
    size = singles[-1].position + singles[-1].size - first
    try:
        data = files.stored_bytes(row, first - row.position, size)
    except LostFile:
        yield from (Stored(single, None, None) for single in singles)
        return
    for single in singles:
        offset = single.position - first
        own_bytes = data[offset : offset + single.size]
        try:
            recording = codec.decode(own_bytes)
        except ValueError:
            files.lost(single, Loss.Fault.DAMAGED)
            yield Stored(single, None, None)
        else:
            yield Stored(single, own_bytes, recording)


def device_samples(device_id: int, start: float, end: float, *, whole: bool = False) -> Recording:
    """What a device recorded between two times, in seconds since 1970.

    Samples whose file is lost are left out, unless the caller needs the `whole`: then they raise LostFile.
    """
    time = from_second(start), from_second(end)
    while True:
        rows = _rows_during(device_id, *time)
        try:
            pieces = [piece for row in rows for piece in _placed(load(row, *time), whole)]
        except Upload.DoesNotExist:
            continue  # a row was packed or erased a moment ago
        break
    # Older uploads were stored with their bursts unspread, and one that is a single burst can be spread only now.
    for piece in pieces:
        spread_in_place(piece.times)
    recording = merge(pieces, start, end)
    spread_in_place(recording.times)
    return recording.between(start, end)


@prepared.select
def _rows_during(device_id: int, start: datetime, end: datetime) -> QuerySet[Upload]:
    return Upload.objects.filter(device=device_id).during(start, end)


def lost_during(device_id: int, start: datetime, end: datetime) -> list[tuple[datetime, datetime]]:
    """The times for which `device_samples` has found that a device's samples are lost."""
    rows = Upload.objects.filter(device=device_id, file__in=Loss.objects.values("name")).during(start, end)
    try:
        lost = [stored.upload for row in rows for stored in load(row, start, end) if stored.recording is None]
    except Upload.DoesNotExist:  # a row was packed or erased a moment ago
        return lost_during(device_id, start, end)
    return sorted((max(upload.start, start), min(upload.end, end)) for upload in lost)


def _placed(loaded: Iterator[Stored], whole: bool) -> list[Recording]:
    pieces = []
    for upload, _, recording in loaded:
        if recording is not None:
            pieces.append(_corrected(recording, upload))
        elif whole:
            exists = default_storage.exists(upload.file)
            raise files.lost(upload, Loss.Fault.DAMAGED if exists else Loss.Fault.MISSING)
    return pieces
