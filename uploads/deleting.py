"""Taking samples out of storage, for erasure, retention and a mistaken import.

Each function can run again after a crash. The bytes are gone when `core.models.DiscardedFile` has no rows left.
"""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from datetime import UTC, datetime

from django.db import transaction
from django.db.models import F

from core.clock import DAY, midnight
from recognition.signal.recording import MICROS, Recording
from uploads import codec, packing, samples
from uploads.models import Fragment, Upload, Uploads, WatchSession
from uploads.samples import Stored
from uploads.signals import samples_expired

DROPPED_AT_ONCE = 300  # rows, and the rest of the last one's file: about a day of loose uploads


def uploads_in(device_id: int, start: datetime, end: datetime) -> Uploads:
    """The rows with samples of this time. With a wrong clock, the best sign of their time is when they arrived."""
    uploads = Upload.objects.filter(device=device_id)
    misdated = uploads.alias(latest_start=F("received") - (F("end") - F("start")))
    return uploads.during(start, end) | misdated.filter(bad_clock=True, latest_start__gte=start, received__lte=end)


def older_than(cutoff: datetime) -> Uploads:
    """Only whole days, so that a packed file goes at once. Samples with a wrong clock have no age yet."""
    return Upload.objects.filter(bad_clock=False, end__lte=cutoff, start__lt=midnight(cutoff.date(), UTC))


def cut(device_id: int, start: datetime, end: datetime) -> None:
    """Take a stretch of time out of a device's samples. It sends no signal, so no result beside that time changes."""

    def kept_of(row: Upload) -> Iterator[Stored]:
        if row.bad_clock or (start <= row.start and row.end <= end):
            return
        for stored in samples.load(row):
            yield from _beside(stored, start, end)

    _cut_fragments(device_id, start, end)
    _rewrite(uploads_in(device_id, start, end), kept_of)


def drop(device_id: int, uploads: Iterable[Upload]) -> None:
    """Delete these rows of a held device, with their bytes. It sends no signal, so results stay as they are."""
    own = Upload.objects.filter(device=device_id)
    files = {row.digest: row.file for row in uploads}
    shared = set(own.filter(file__in=set(files.values())).exclude(digest__in=files).values_list("file", flat=True))
    # Files of which nothing is left go in one step, whatever their days.
    if in_whole_files := {digest for digest, file in files.items() if file not in shared}:
        _rewrite_files(device_id, in_whole_files, lambda row: [])
    if shared:
        _rewrite(own.filter(digest__in=files), lambda row: [])


@transaction.atomic
def drop_some(device_id: int, before: datetime, held: Callable[[], list[tuple[datetime, datetime]]]) -> bool:
    """Expire a device's oldest rows from before this time, but for what is `held`. Says whether any went."""
    samples.hold_device(device_id)
    held_times = held()
    old = older_than(before).filter(device=device_id).defer("index").order_by("end")
    going: list[Upload] = []
    for row in old.iterator():
        if len(going) >= DROPPED_AT_ONCE and row.file != going[-1].file:
            break
        if not any(row.start < end and row.end > start for start, end in held_times):
            going.append(row)
    if going:
        drop(device_id, going)
        samples_expired.send(Upload, device_id=device_id, before=going[-1].end)
    return bool(going)


def remove_session(session: WatchSession) -> None:
    """Delete a session's samples, and have timelines worked out again without them."""
    while True:
        with transaction.atomic():
            samples.hold_device(session.device_id)
            if not (row := session.uploads.first()):
                return
            if not row.bad_clock:
                for upload, _, recording in samples.load(row):
                    samples.announce(upload, recording)
            drop(session.device_id, [row])


def _rewrite(affected: Uploads, kept_of: Callable[[Upload], Iterable[Stored]]) -> None:
    """Rewrite the files of the affected rows a day at a time. Other rows in those files move to the new one whole."""
    remaining = affected.order_by("start", "pk")
    while oldest := remaining.first():
        day_end = midnight(oldest.start.date() + DAY, UTC)
        changing = set(remaining.filter(start__lt=day_end).values_list("digest", flat=True))
        if _rewrite_files(oldest.device_id, changing, kept_of):
            remaining = remaining.filter(start__gte=day_end)


def _rewrite_files(device_id: int, changing: set[str], kept_of: Callable[[Upload], Iterable[Stored]]) -> bool:
    """`changing` holds digests, not ids: a bundle takes over the id of one of its uploads."""
    own = Upload.objects.filter(device=device_id)
    rows = list(own.filter(file__in=own.filter(digest__in=changing).values("file")))
    if not changing <= {row.digest for row in rows}:
        return False  # packed a moment ago
    if not packing.rewrite(
        rows, lambda row: kept_of(row) if row.digest in changing else samples.load(row), erasing=True
    ):
        return False
    with transaction.atomic():
        samples.hold_device(device_id)
        WatchSession.objects.filter(pk__in={row.session_id for row in rows}, uploads=None).delete()
    return True


def _beside(stored: Stored, start: datetime, end: datetime) -> Iterator[Stored]:
    """What is left of a single upload outside a time. One that is lost cannot be cut, and goes whole."""
    upload, _, recording = stored
    if upload.end <= start or upload.start >= end:
        yield stored
        return
    if recording is None:
        return
    pieces = _outside(recording.shifted(upload.shift_us), start, end)
    if sum(map(len, pieces)) == upload.samples:
        yield stored
        return
    for piece in pieces:
        as_sent = piece.shifted(-upload.shift_us)
        data = codec.encode(as_sent)
        rest = samples.describe(copy(upload), as_sent, data)
        rest.pk = None
        if not samples.find_repeat(rest):  # as it is when the watch has sent the whole again since the last cut
            yield Stored(rest, data, as_sent)


def _outside(recording: Recording, start: datetime, end: datetime) -> list[Recording]:
    before = recording.between(recording.times[0] / MICROS - 1, start.timestamp())
    after = recording.between(end.timestamp(), recording.times[-1] / MICROS + 1)
    return [piece for piece in (before, after) if len(piece)]


def _cut_fragments(device_id: int, start: datetime, end: datetime) -> None:
    for fragment in Fragment.objects.filter(device=device_id):
        row = Fragment.objects.filter(pk=fragment.pk)
        try:
            recording = codec.decode(bytes(fragment.data))
        except ValueError:
            row.delete()
            continue
        kept = Recording.join(_outside(recording, start, end))
        if not len(kept):
            row.delete()
        elif len(kept) < len(recording):
            row.update(data=codec.encode(kept))
