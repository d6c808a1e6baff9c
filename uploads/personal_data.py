"""What the watches sent, and whose it is. See `core.personal_data`."""

import io
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from functools import partial
from typing import Any

from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core import prepared
from core.clock import DAY, HOUR_S, MICROSECOND, dates, midnight, to_second
from core.errors import Outage
from core.models import DiscardedFile, Loss
from core.personal_data import Expiry, Hold, RetentionPeriod, Subject, Table, WatchTable, WatchTime, declare, holds_none
from fleet.models import Device
from recognition.signal.recording import Recording
from uploads import deleting
from uploads.models import (
    Calibration,
    Event,
    FileImport,
    Forwarder,
    Fragment,
    Gathering,
    LastRefusal,
    MisdatedPositions,
    PackingDay,
    PairingCode,
    PositionSettings,
    TrailDay,
    Upload,
    WatchSession,
)
from uploads.samples import device_samples, lost_during

SAMPLES = RetentionPeriod(
    "samples", _("Raw samples"), _("What the watches measured. You need it to label, to train and to reprocess.")
)
TRAILS = RetentionPeriod(
    "trails",
    _("Positions"),
    _("Where watches and trackers were, and their calls for help. Which streets were swept is kept without them."),
    default_days=90,
)

holds_none(Calibration, Gathering, PackingDay, PairingCode, PositionSettings, TrailDay)
holds_none(Forwarder, free_text=["name", "refusal"])
holds_none(LastRefusal, free_text=["reason"])
holds_none(DiscardedFile, program_text=["name"])
holds_none(Loss, program_text=["name", "about"])
holds_none(WatchSession, free_text=["name"])  # it goes with its last upload


@declare(FileImport)
class FileImports(Table):
    title = _("Imported files")
    free_text = ["name", "outcome"]


@declare(Upload)
class UploadRecords(WatchTable):
    title = _("Raw samples")
    description = _("How your wrist moves, as your watch measures it many times a second.")
    size_column = "size"
    periods = [SAMPLES]
    dated_by = "end"

    def rows_in(self, time: WatchTime) -> QuerySet[Any]:
        return deleting.uploads_in(*time)

    def erase_time(self, time: WatchTime) -> None:
        # Whose samples a file holds is known only once it is read. Ask first: it may be read while the rest is cut.
        unread = FileImport.objects.filter(device=time.device_id).exclude(file="").exists()
        deleting.cut(*time)
        if unread:
            raise Outage(_("A file of this watch has yet to be read."))

    def last_moment(self, device_id: int) -> datetime | None:
        ahead = Upload.objects.filter(device=device_id, bad_clock=False, end__gt=timezone.now())
        last: datetime | None = ahead.aggregate(last=Max("end"))["last"]
        return last

    def older_than(self, cutoff: datetime) -> QuerySet[Any]:
        # Naming the devices lets the database use the index on device and end.
        return deleting.older_than(cutoff).filter(device__in=Device.objects.all())

    def ids_on_hold(self, hold: Hold) -> Iterable[int]:
        return _upload_ids(hold.device_id, hold.start, hold.end) if hold.device_id else ()

    def expire(self, expiry: Expiry) -> Iterator[None]:
        if not (cutoff := expiry.cutoff(SAMPLES)):
            return
        with_old = Device.objects.filter(Exists(deleting.older_than(cutoff).filter(device=OuterRef("pk"))))
        for device_id in list(with_old.values_list("pk", flat=True)):
            while deleting.drop_some(device_id, cutoff, partial(_held_times, expiry, device_id)):
                yield

    def raw_files(self, subject: Subject) -> Iterator[tuple[str, Iterable[bytes]]]:
        """Also outside the roster: pages hide that time from others, but it is held, so it is the worker's to have."""
        for day in _dates_with_samples(subject):
            yield f"samples/{day}.csv", samples_as_csv(_hours_of(subject, day))
        if lost := [span for time in subject.watch_times for span in lost_during(*time)]:
            lines = [f"{start:%Y-%m-%dT%H:%M:%SZ},{end:%Y-%m-%dT%H:%M:%SZ}\n".encode() for start, end in lost]
            yield "samples/lost.csv", [b"start,end\n", *lines]


@prepared.select
def _upload_ids(device_id: int, start: datetime, end: datetime) -> QuerySet[Upload, int]:
    """Without a model, every shift of every watch is on hold, and each takes this query."""
    return Upload.objects.filter(device=device_id).during(start, end).order_by().values_list("pk", flat=True)


@declare(Fragment)
class Fragments(WatchTable):
    title = _("Messages from the watch's last minute")
    dated_by = "received"
    not_exported = "Within a minute they become an upload."

    def erase_time(self, time: WatchTime) -> None:
        """Nothing: they are cut together with the uploads that they become."""


@declare(MisdatedPositions)
class PositionsWithWrongClock(WatchTable):
    """`timelines.trails` declares the others."""

    title = _("Positions with a wrong clock")
    dated_by = "received"
    not_exported = "Nobody knows yet whether they lie in a shift. Within two days they join the trail, or are deleted."


@declare(Event)
class Events(WatchTable):
    title = _("Calls for help and falls")
    description = _("When your watch called for help or reported a fall, and where, even if positions are turned off.")
    sheet_name = "events"
    columns = ["time", "kind", "lat", "lon", "accuracy_m", "received"]
    periods = [TRAILS]
    dated_by = "time"

    def older_than(self, cutoff: datetime) -> QuerySet[Any]:
        """By arrival, so that a slow clock cannot have a call deleted before anyone has answered it."""
        return Event.objects.filter(received__lte=cutoff)


def _held_times(expiry: Expiry, device_id: int) -> list[tuple[datetime, datetime]]:
    return [(hold.start, hold.end) for hold in expiry.holds(SAMPLES, device_id)]


def _dates_with_samples(subject: Subject) -> list[date]:
    found: set[date] = set()
    for time in subject.watch_times:
        uploads = Upload.objects.filter(device=time.device_id).during(time.start, time.end)
        for start, end in uploads.values_list("start", "end").iterator():
            first = max(start, time.start).astimezone(subject.zone)
            last = (min(end, time.end) - MICROSECOND).astimezone(subject.zone)
            found.update(dates(first.date(), last.date()))
    return sorted(found)


def _hours_of(subject: Subject, day: date) -> Iterator[Recording]:
    for time in subject.watch_times:
        start = to_second(max(time.start, midnight(day, subject.zone)))
        end = to_second(min(time.end, midnight(day + DAY, subject.zone)))
        for hour in range(start, end, HOUR_S):
            yield device_samples(time.device_id, hour, min(hour + HOUR_S, end))


def samples_as_csv(pieces: Iterable[Recording]) -> Iterator[bytes]:
    """A CSV file in parts, with times in UTC and x, y and z in thousandths of g."""
    import pyarrow as pa  # heavy, and seldom needed in the web process
    import pyarrow.compute
    import pyarrow.csv

    yield b"time,x,y,z\n"
    for piece in filter(len, pieces):
        # As plain times, with the Z added after: Arrow is far slower with a time zone.
        plain_times = pa.array(piece.times, pa.timestamp("us")).cast(pa.string())
        times = pa.compute.binary_join_element_wise(plain_times, "Z", "")
        table = pa.table([times, *piece.mg.T], names=["time", "x", "y", "z"])
        text = io.BytesIO()
        pyarrow.csv.write_csv(table, text, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none"))
        yield text.getvalue()
