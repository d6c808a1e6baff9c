"""Streaming apps send a message a second. Each is safe in the database at once, and a minute of them is one upload."""

import logging
from collections import defaultdict
from datetime import timedelta
from time import monotonic

from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from core import bulk
from core.clock import HOUR_S
from core.jobs import attempt
from core.models import Priority
from fleet.models import Device
from recognition.formats import spread_in_place
from recognition.signal.overlaps import merge
from recognition.signal.recording import MICROS, Recording
from uploads import codec, samples
from uploads.intake import printable
from uploads.models import Fragment, Gathering

log = logging.getLogger(__name__)

GATHER_FOR = timedelta(seconds=60)
MOST_AT_ONCE = 900
BATCH = 12
TURN_S = 5


def rows_of(device: Device, session_name: str, recording: Recording) -> list[bulk.RowValues]:
    """One message's samples as `keep` takes them. This half needs no transaction."""
    name = printable(session_name[:200])
    # By hour, so that a clock that jumps cannot make one upload span years.
    hours = map(codec.encode, recording.by_hour())
    return [{"device_id": device.pk, "session_name": name, "data": data} for data in hours]


def keep(rows: list[bulk.RowValues]) -> None:
    """Store a message's samples until they are gathered."""
    bulk.insert(Fragment, rows)


def gather_due() -> None:
    """Make uploads for each device whose oldest fragment has waited long enough."""
    oldest = Fragment.objects.values("device").annotate(since=Min("received"))
    ready = oldest.filter(since__lte=timezone.now() - GATHER_FOR).values_list("device", flat=True)
    jobs = [Gathering(device_id=device_id, priority=Priority.LIVE) for device_id in ready]
    Gathering.objects.bulk_create(jobs, ignore_conflicts=True)
    turn_ends = monotonic() + TURN_S
    while monotonic() < turn_ends and (claimed := Gathering.objects.select_related("device").claim(BATCH)):
        for job in claimed:
            with attempt([job]):
                _gather(job)


def _gather(job: Gathering) -> None:
    """Swap a device's fragments for uploads. If two workers do so at once, the repeats count once."""
    waiting = list(job.device.fragments.order_by("pk").values_list("pk", "session_name", "data")[:MOST_AT_ONCE])
    by_session_and_hour: dict[tuple[str, int], list[Recording]] = defaultdict(list)
    for _pk, session_name, data in waiting:
        try:
            piece = codec.decode(bytes(data))
        except ValueError:
            log.error("A message of %s is damaged and was left out", job.device)
            continue
        by_session_and_hour[session_name, piece.times[0] // MICROS // HOUR_S].append(piece)
    written = []
    for (session_name, hour), pieces in by_session_and_hour.items():
        recording = merge(pieces, hour * HOUR_S, (hour + 1) * HOUR_S)
        spread_in_place(recording.times)  # one message alone may be too short to show that it came in a burst
        written.append((samples.write(job.device_id, recording, codec.encode(recording)), session_name, recording))
    with transaction.atomic():
        samples.hold_device(job.device_id)
        for upload, session_name, recording in written:
            samples.register(upload, session_name, recording, clock_is_suspect=samples.is_too_old_to_be_sent(recording))
        Fragment.objects.filter(pk__in=[pk for pk, _session_name, _data in waiting]).delete()
        Gathering.objects.filter(pk=job.pk).delete()
