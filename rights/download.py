"""All that is held about a worker, as a zip of CSV files. It is made as it is sent, an hour of samples at a time."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date, datetime, tzinfo
from typing import Any

from core.clock import DAY, MICROSECOND, dates, midnight, to_second
from core.spreadsheet import as_text
from fleet.models import Worker
from recognition.signal.recording import Recording
from rights import erasure, tables
from timelines.seconds import assigned
from training.models import LabelledFile
from uploads import codec
from uploads.models import Upload
from uploads.samples import device_samples

CHUNK = 2**16


class Pipe(io.RawIOBase):
    """It cannot seek, which makes zipfile write straight through."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self.parts.append(bytes(data))
        return len(data)

    def drain(self) -> Iterator[bytes]:
        parts, self.parts = self.parts, []
        yield from parts


def archive(worker: Worker, *, with_samples: bool) -> Iterator[bytes]:
    pipe = Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        for name, chunks in _files(worker, with_samples):
            with zipped.open(name, "w") as file:
                for chunk in chunks:
                    file.write(chunk)
                    yield from pipe.drain()
    yield from pipe.drain()


def _files(worker: Worker, with_samples: bool) -> Iterator[tuple[str, Iterable[bytes]]]:
    zone = worker.site.zone
    for table in tables.ALL:
        yield f"{table.__name__}.csv", _as_csv(table(worker), zone)
    if not with_samples:
        return
    for day in _dates_with_samples(worker):
        hours = _hours(worker, to_second(midnight(day, zone)), to_second(midnight(day + DAY, zone)))
        yield f"samples/{day}.csv", _samples_as_csv(hours)
    for labelled in LabelledFile.objects.filter(person__worker=worker).defer("labels"):
        with labelled.samples.open() as stored:
            yield f"samples/labelled-{labelled.pk}.csv", _samples_as_csv(codec.decode(stored.read()).by_hour())


def _as_csv(rows: Iterable[Iterable[object]], zone: tzinfo) -> Iterator[bytes]:
    def cell(value: object) -> object:
        if isinstance(value, datetime):
            return value.astimezone(zone).isoformat(timespec="seconds")
        return as_text(value) if isinstance(value, str) else value

    text = io.StringIO()
    text.write("\ufeff")  # without it, Excel garbles Chinese
    writer = csv.writer(text)
    for row in rows:
        writer.writerow(map(cell, row))
        if text.tell() > CHUNK:
            yield text.getvalue().encode()
            text.truncate(text.seek(0))
    yield text.getvalue().encode()


def _dates_with_samples(worker: Worker) -> list[date]:
    found: set[date] = set()
    for device_id, start, end in erasure.watch_times(worker):
        uploads = Upload.objects.filter(device=device_id).during(start, end)
        for first, last in uploads.values_list("start", "end").iterator():
            found.update(dates(*map(worker.site.date_of, (max(first, start), min(last, end) - MICROSECOND))))
    return sorted(found)


def _hours(worker: Worker, start: int, end: int) -> Iterator[Recording]:
    """Also outside the roster: pages hide that time from others, but it is held, so it is the worker's to have."""
    for device_id, first, last in assigned(worker.pk, start, end):
        for hour in range(first, last, 3600):
            yield device_samples(device_id, hour, min(hour + 3600, last))


def _samples_as_csv(pieces: Iterable[Recording]) -> Iterator[bytes]:
    import pyarrow as pa  # heavy, and seldom needed in the web process
    import pyarrow.compute
    import pyarrow.csv

    yield b"time,x,y,z\n"
    for piece in filter(len, pieces):
        # As plain times, with the Z added after: Arrow is far slower with a time zone.
        times = pa.compute.binary_join_element_wise(
            pa.array(piece.times, pa.timestamp("us")).cast(pa.string()), "Z", ""
        )
        table, text = pa.table([times, *piece.mg.T], names=["time", "x", "y", "z"]), io.BytesIO()
        pyarrow.csv.write_csv(table, text, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none"))
        yield text.getvalue()
