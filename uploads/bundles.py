"""A packed day's uploads share their rows, so that a year of a large fleet fits in the database.

A bundle is one `Upload` row that stands for consecutive uploads of one session, which lie side by side in one file. Its
`index` lists them. Split from a bundle, each is an unsaved `Upload` under the id that its watch was given.
"""

import hashlib
from collections.abc import Iterable
from copy import copy
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from core.clock import from_micros, to_micros
from uploads import codec
from uploads.models import LONGEST_UPLOAD, Upload, Uploads

HEADER = b"\x01"  # the version of the index's format
# Times are in microseconds by the watch's own clock, so that correcting the clock leaves the index as it is.
ENTRY = np.dtype(
    [("id", "<i8"), ("digest", "<u8"), ("start", "<i8"), ("end", "<i8"), ("samples", "<i8"), ("size", "<i8")]
)
# A longer gap begins a new bundle, so that a row's start and end still say when the watch recorded.
LONGEST_GAP = timedelta(minutes=1)
LARGEST_BYTES = 64 * 2**20


def digest_of(data: bytes) -> str:
    """64 bits, which is enough: it only tells one device's uploads apart."""
    return hashlib.sha256(data).hexdigest()[:16]


def join(uploads: Iterable[Upload]) -> list[Upload]:
    """The fewest unsaved rows that stand for these single uploads."""
    groups: list[list[Upload]] = []
    for upload in sorted(uploads, key=lambda upload: (upload.file, upload.position)):
        if groups and _continues(groups[-1], upload):
            groups[-1].append(upload)
        else:
            groups.append([upload])
    return [_as_bundle(group) if len(group) > 1 else group[0] for group in groups]


def split(row: Upload, start: datetime | None = None, end: datetime | None = None) -> list[Upload]:
    """The single uploads that a row stands for, in the order of their bytes; or only those that touch a time."""
    if not row.index:
        return [copy(row)]
    entries = _entries(row)
    positions = row.position + entries["size"].cumsum() - entries["size"]
    wanted = np.ones(len(entries), np.bool_)
    if start and end:
        wanted = (entries["end"] + row.shift_us > to_micros(start)) & (entries["start"] + row.shift_us < to_micros(end))
    return [_single(row, entry, position) for entry, position in zip(entries[wanted], positions[wanted], strict=True)]


def find_id(among: Uploads, id: int) -> Upload | None:
    """The single upload that was given this id, whether or not it has joined a bundle since."""
    if single := among.filter(pk=id, index=None).first():
        return single
    # A bundle has the lowest id of its uploads.
    for row in among.filter(pk__lte=id, last_id__gte=id).order_by("-pk").iterator():
        if id in _entries(row)["id"]:
            return next(upload for upload in split(row) if upload.pk == id)
    return None


def _continues(group: list[Upload], upload: Upload) -> bool:
    first = group[0]
    last = group[-1]
    return (
        # An upload that is held back, or has no id yet, keeps a row of its own.
        all(each.pk and not each.bad_clock for each in (last, upload))
        and (upload.session_id, upload.shift_us) == (last.session_id, last.shift_us)
        and (upload.file, upload.position) == (last.file, last.position + last.size)
        and first.start <= upload.start <= last.end + LONGEST_GAP
        and upload.end - first.start <= LONGEST_UPLOAD
        and upload.position + upload.size - first.position <= LARGEST_BYTES
    )


def _as_bundle(uploads: list[Upload]) -> Upload:
    bundle = copy(uploads[0])
    bundle.pk = min(upload.pk for upload in uploads)
    bundle.last_id = max(upload.pk for upload in uploads)
    bundle.end = max(upload.end for upload in uploads)
    bundle.received = max(upload.received for upload in uploads)
    bundle.samples = sum(upload.samples for upload in uploads)
    bundle.size = sum(upload.size for upload in uploads)
    bundle.index = codec.encode_table(HEADER, np.array([_entry(upload) for upload in uploads], ENTRY))
    bundle.digest = digest_of(bundle.index)
    return bundle


def _entry(upload: Upload) -> tuple[int, ...]:
    start = to_micros(upload.start) - upload.shift_us
    end = to_micros(upload.end) - upload.shift_us
    return upload.pk, int(upload.digest, 16), start, end, upload.samples, upload.size


def _single(bundle: Upload, entry: np.void, position: int) -> Upload:
    upload = copy(bundle)
    upload.pk = int(entry["id"])
    upload.digest = f"{entry['digest']:016x}"
    upload.start = from_micros(entry["start"] + bundle.shift_us)
    upload.end = from_micros(entry["end"] + bundle.shift_us)
    upload.samples = int(entry["samples"])
    upload.size = int(entry["size"])
    upload.position = int(position)
    upload.index = None
    upload.last_id = None
    return upload


def _entries(bundle: Upload) -> NDArray[np.void]:
    return codec.decode_table(HEADER, bytes(bundle.index or b""), ENTRY)
