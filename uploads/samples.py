"""Samples into storage, and out again."""

import hashlib
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from core.clock import from_micros, from_second, to_micros
from core.errors import Refusal
from fleet.models import Device
from recognition.signal.overlaps import merge
from recognition.signal.recording import MICROS, Recording
from uploads import codec
from uploads.files import stored_bytes
from uploads.models import LONGEST_UPLOAD, Upload, WatchSession
from uploads.signals import samples_stored

EARLIEST = datetime(2010, 1, 1, tzinfo=UTC)
LAST_MICROS = to_micros(datetime(9000, 1, 1, tzinfo=UTC))
LARGEST_CLOCK_ERROR = timedelta(minutes=10)


def store(device: Device, session_name: str, recording: Recording, *, clock_is_suspect: bool = False) -> Upload:
    """When this returns, the samples are on disk. A repeat gives the upload that it repeats."""
    return enter(write(device.pk, recording), session_name, recording, clock_is_suspect=clock_is_suspect)


def write(device_id: int, recording: Recording, shift_us: int = 0) -> Upload:
    """Write the samples' file and give its row, unsaved; or give the stored upload that has these samples."""
    data, (start, end) = codec.encode(recording), span(recording.shifted(shift_us))
    if end - start > LONGEST_UPLOAD:
        raise Refusal("The samples of one upload must lie within 24 hours.")
    identity = {"device_id": device_id, "digest": hashlib.sha256(data).hexdigest()[:32]}
    if repeated := Upload.objects.filter(**identity).first():
        return repeated
    file = save_file(device_id, ContentFile(data))
    return Upload(
        **identity, start=start, end=end, shift_us=shift_us, samples=len(recording), file=file, size=len(data)
    )


@transaction.atomic(savepoint=False)
def enter(upload: Upload, session_name: str, recording: Recording, *, clock_is_suspect: bool) -> Upload:
    """Save the row that `write` gave, and tell timelines."""
    if upload.pk:
        return upload
    hold_device(upload.device_id)
    if repeated := Upload.objects.filter(device=upload.device_id, digest=upload.digest).first():  # sent twice at once
        default_storage.delete(upload.file)
        return repeated
    upload.session, _ = WatchSession.objects.get_or_create(device_id=upload.device_id, name=session_name)
    upload.bad_clock = clock_is_suspect or not is_plausible(upload.start, upload.end)
    upload.save()
    if upload.bad_clock:
        place(upload, recording)
    else:
        samples_stored.send(Upload, device_id=upload.device_id, recording=recording)
    return upload


def save_file(device_id: int, content: File[bytes]) -> str:
    return default_storage.save(f"samples/{device_id}/{uuid4().hex}", content)


def place(upload: Upload, recording: Recording) -> None:
    """Move an upload by its session's offset, if that gives it a possible time. `recording` is as the watch sent it."""
    if upload.session.clock_offset_s is None:
        return
    shift_us = round(upload.session.clock_offset_s * MICROS)
    shifted = recording.shifted(shift_us)
    if is_plausible(*span(shifted)):
        if not upload.bad_clock:  # an earlier offset put it elsewhere
            samples_stored.send(Upload, device_id=upload.device_id, recording=recording.shifted(upload.shift_us))
        (upload.start, upload.end), upload.shift_us, upload.bad_clock = span(shifted), shift_us, False
        upload.save(update_fields=["start", "end", "shift_us", "bad_clock"])
        samples_stored.send(Upload, device_id=upload.device_id, recording=shifted)


def hold_device(device_id: int) -> None:
    """Writers of one device's rows take turns, so that they cannot deadlock. SQLite has only one writer anyway."""
    if transaction.get_connection().features.has_select_for_update:
        Device.objects.select_for_update(no_key=True).filter(pk=device_id).exists()


def check_times(recording: Recording) -> None:
    if recording.times[0] < -LAST_MICROS // 10 or recording.times[-1] >= LAST_MICROS:
        raise Refusal("The samples' times are not dates: check their unit.")


def is_plausible(start: datetime, end: datetime) -> bool:
    return start >= EARLIEST and end <= timezone.now() + LARGEST_CLOCK_ERROR


def span(recording: Recording) -> tuple[datetime, datetime]:
    times = recording.times
    step = min(times[-1] - times[-2], MICROS) if len(times) > 1 else 1
    return from_micros(times[0]), from_micros(times[-1] + step)


def read(upload: Upload) -> Recording:
    return codec.decode(stored_bytes(upload)).shifted(upload.shift_us)


def device_samples(device_id: int, start: float, end: float) -> Recording:
    """What a device recorded between two times, in seconds since 1970."""
    uploads = Upload.objects.filter(device=device_id).during(from_second(start), from_second(end))
    pieces = []
    for upload in uploads:
        with suppress(Upload.DoesNotExist):  # erased a moment ago
            pieces.append(read(upload))
    return merge(pieces, start, end)
