"""Streaming apps send a message a second. Each is safe in the database at once, and a minute of them is one upload."""

from collections import defaultdict
from datetime import timedelta

from django.db.models import Min
from django.utils import timezone

from fleet.models import Device
from recognition.signal.overlaps import merge
from recognition.signal.recording import MICROS, Recording
from uploads import codec, samples
from uploads.models import Fragment

GATHER_FOR = timedelta(seconds=60)
MOST_AT_ONCE = 900


def keep(device: Device, session_name: str, recording: Recording) -> None:
    printable = "".join(filter(str.isprintable, session_name[:200]))
    rows = [Fragment(device=device, session_name=printable, data=codec.encode(hour)) for hour in recording.by_hour()]
    Fragment.objects.bulk_create(rows)


def gather_due() -> None:
    """A crash between storing and deleting only repeats samples, and repeats count once."""
    oldest = Fragment.objects.values("device").annotate(since=Min("received"))
    for device in Device.objects.filter(pk__in=oldest.filter(since__lte=timezone.now() - GATHER_FOR).values("device")):
        waiting = list(device.fragments.order_by("pk")[:MOST_AT_ONCE])
        # By hour as well, so that a clock that jumps cannot make one upload span years.
        groups: dict[tuple[str, int], list[Recording]] = defaultdict(list)
        for fragment in waiting:
            piece = codec.decode(bytes(fragment.data))
            groups[fragment.session_name, piece.times[0] // MICROS // 3600].append(piece)
        for (session_name, hour), pieces in groups.items():
            samples.store(device, session_name, merge(pieces, hour * 3600, (hour + 1) * 3600))
        Fragment.objects.filter(pk__in=[fragment.pk for fragment in waiting]).delete()
