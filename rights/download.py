"""All that is held about a worker, as a zip of CSV files. It is made as it is sent, so its size costs no memory."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from functools import lru_cache
from typing import Any

from django.utils import translation

from core import personal_data
from core.personal_data import Sheet, Subject
from core.spreadsheet import as_text
from fleet.models import Worker
from rights.subjects import subject_of

CHUNK_CHARACTERS = 2**16


class Pipe(io.RawIOBase):
    """A file that keeps what is written until it is drained. It cannot seek, so zipfile writes straight through."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self.parts.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        written = b"".join(self.parts)
        self.parts.clear()
        return written


def archive(worker: Worker, language: str, *, with_raw_files: bool) -> Iterator[bytes]:
    """The zip file, in parts. Its key is in the given language."""
    pipe = Pipe()
    with translation.override(language):
        key = list(_key())
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        zipped.writestr("key.csv", b"".join(_as_csv(key, worker.site.zone)))
        for name, chunks in _files(subject_of(worker), with_raw_files):
            with zipped.open(name, "w") as file:
                for chunk in chunks:
                    file.write(chunk)
                    yield pipe.drain()
    yield pipe.drain()


def _key() -> Sheet:
    """What each code in the other files means."""
    yield "code", "meaning"
    codes = ((code, str(meaning)) for table in personal_data.tables() for code, meaning in table.codes())
    yield from dict.fromkeys(codes)


def _files(subject: Subject, with_raw_files: bool) -> Iterator[tuple[str, Iterable[bytes]]]:
    for table in personal_data.tables():
        for name, sheet in table.sheets(subject):
            yield f"{name}.csv", _as_csv(sheet, subject.zone)
    if with_raw_files:
        for table in personal_data.tables():
            yield from table.raw_files(subject)


def _as_csv(sheet: Sheet, zone: tzinfo) -> Iterator[bytes]:
    text = io.StringIO()
    text.write("\ufeff")  # without a byte order mark, Excel garbles Chinese
    writer = csv.writer(text)

    @lru_cache(maxsize=1)  # a bout begins where the one before it ends
    def local_time(moment: datetime) -> str:
        return moment.astimezone(zone).isoformat(timespec="seconds")

    safe_text = lru_cache(maxsize=256)(as_text)  # a column has few different words

    def cell(value: object) -> object:
        if isinstance(value, datetime):
            return local_time(value)
        return safe_text(value) if isinstance(value, str) else value

    for row in sheet:
        writer.writerow(map(cell, row))
        if text.tell() > CHUNK_CHARACTERS:
            yield text.getvalue().encode()
            text.seek(0)
            text.truncate()
    yield text.getvalue().encode()
