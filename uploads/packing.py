"""When a device's day (in UTC) is over, its calibration is fitted and its uploads are packed into one file."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from tempfile import SpooledTemporaryFile

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Max

from core.clock import DAY, HOUR_S, midnight, to_second
from core.files import discard
from recognition.signal.calibration import fit_offset
from recognition.signal.recording import Recording
from uploads import bundles, files, samples
from uploads.models import Calibration, PackingDay, Upload
from uploads.samples import Stored

IN_MEMORY_BYTES = 32 * 2**20


def pack_day(job: PackingDay) -> None:
    start = midnight(job.date, UTC)
    near = Upload.objects.filter(device=job.device_id).during(start, start + DAY)
    rows = list(near.filter(start__gte=start))
    if not all(row.packed for row in rows):
        _calibrate(job.device_id, start)
        repack(rows)
    elif rows:  # their bytes are in place, and only the rows are left to join
        _swap(job.device_id, rows, [single for row in rows for single in bundles.split(row)])
    PackingDay.objects.filter(pk=job.pk, claim=job.claim).delete()


def repack(uploads: Iterable[Upload]) -> None:
    """Move these rows of one device into one new file. What is lost stays behind, so that it can still be put back."""
    ids = [upload.pk for upload in uploads]
    # Each further round means that another process moved or erased one of them meanwhile.
    while rows := list(Upload.objects.filter(pk__in=ids)):
        if rewrite(rows, samples.load):
            return


def rewrite(rows: list[Upload], kept_of: Callable[[Upload], Iterable[Stored]], *, erasing: bool = False) -> bool:
    """Replace rows of one device with what is kept of each, in one new file, and discard the files left unused.

    When `erasing`, the old files go even if damaged uploads stay behind in them, since erased bytes lie there too.
    If another process changed one of the rows meanwhile, this changes nothing and returns False.
    """
    [device_id] = {row.device_id for row in rows}
    in_order = sorted(rows, key=lambda row: (row.session_id, row.start, row.pk))
    try:
        file, singles = _write(device_id, (stored for row in in_order for stored in kept_of(row)))
    except Upload.DoesNotExist:
        return False
    with transaction.atomic():
        swapped = _swap(device_id, rows, singles)
        if swapped and erasing:
            discard(single.file for single in singles if single.file != file)
    if file and not swapped:
        default_storage.delete(file)
    return swapped


def _write(device_id: int, kept: Iterable[Stored]) -> tuple[str | None, list[Upload]]:
    """The new file, if there is anything to put in it, and the single uploads as they will then be."""
    singles: dict[str, Upload] = {}  # by digest, since two overlapping uploads can be cut down to the same samples
    copied = []
    with SpooledTemporaryFile(IN_MEMORY_BYTES) as pack:
        for upload, data, _ in kept:
            if upload.digest in singles:
                continue
            singles[upload.digest] = upload
            if data:
                upload.position = pack.tell()
                pack.write(data)
                copied.append(upload)
        if not copied:
            return None, list(singles.values())
        file = files.save(device_id, File(pack))
    for upload in copied:
        upload.file = file
        upload.packed = True
    return file, list(singles.values())


@transaction.atomic
def _swap(device_id: int, rows: list[Upload], singles: list[Upload]) -> bool:
    """All or nothing, so that the new file never holds bytes that were erased while it was written."""
    samples.hold_device(device_id)
    current = Upload.objects.filter(pk__in=[row.pk for row in rows]).defer("index")
    if set(map(_state, current)) != set(map(_state, rows)):
        return False
    samples.replace_rows(rows, singles)
    return True


def _state(row: Upload) -> tuple[object, ...]:
    return row.pk, row.digest, row.file, row.position, row.shift_us, row.bad_clock


def _calibrate(device_id: int, start: datetime) -> None:
    """Fit the device's zero offset to the day that begins at `start`, for the samples that are still to come."""
    end = start + DAY
    uploads = Upload.objects.filter(device=device_id, bad_clock=False)
    if uploads.filter(packed=True, start__gte=end, end__gt=end).exists():
        return  # a later day has been fitted already
    hours = range(to_second(start), to_second(end), HOUR_S)
    day = Recording.join([samples.device_samples(device_id, hour, hour + HOUR_S) for hour in hours])
    if offset := fit_offset(day):
        with transaction.atomic():
            samples.hold_device(device_id)
            # It begins after every stored sample, so no block that exists has to change.
            begins = uploads.filter(end__gt=end).aggregate(last=Max("end"))["last"] or end
            Calibration.objects.update_or_create(
                device_id=device_id, start=begins, defaults=dict(zip("xyz", offset, strict=True))
            )
