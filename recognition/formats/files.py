"""Open a file or a request's body, and read it whatever its format."""

import csv
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from gzip import GzipFile
from io import BytesIO
from pathlib import Path
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from core.errors import Refusal
from recognition.formats.archives import Archive, read_archive
from recognition.formats.finish import finish
from recognition.formats.gravity import check_not_gravity_alone, check_steady_gravity
from recognition.formats.limits import Source, check_size
from recognition.formats.options import DEFAULTS, ReadOptions
from recognition.formats.parquet import ParquetTable
from recognition.formats.reading import Reading
from recognition.formats.signal import Signal
from recognition.formats.streams import read_stream
from recognition.formats.table import named_layout, read_table
from recognition.formats.text_formats import read_text

PHONE_APPS = ("sensorlogger", "metawear", "phyphox")


def read_file(path: Path, options: ReadOptions = DEFAULTS) -> Reading:
    return only_person(read_people(path, options))


def read_people(path: Path, options: ReadOptions = DEFAULTS) -> list[Reading]:
    """A reading for each value of the file's person column; just one if it has no such column."""
    with path.open("rb") as file, refusing_damage():
        readings = finish(open_signal(file, options), options)
    for reading in readings:
        check_steady_gravity(reading.recording.mg, reading.rate_hz)
        if reading.format.startswith(PHONE_APPS):
            check_not_gravity_alone(reading.recording.mg)
    return readings


def read_bytes(data: bytes, options: ReadOptions = DEFAULTS) -> Reading:
    """A piece of a recording in any CSV form, however short. Nothing is unpacked, so the caller's size limit holds."""
    with refusing_damage():
        return only_person(finish(read_text(Source(BytesIO(data), len(data)), options), options))


def open_signal(file: BinaryIO, options: ReadOptions) -> Signal:
    size = file.seek(0, os.SEEK_END)
    check_size(size, size)
    file.seek(0)
    magic = file.read(4)
    file.seek(0)
    if magic == b"PAR1":
        table = ParquetTable(file, size)
        return read_table(table, named_layout("parquet", table, options), options)
    if magic in (b"PK\3\4", b"PK\5\6"):
        return read_archive(Archive(ZipFile(file), size), options)
    return read_stream(Source(GzipFile(fileobj=file) if magic.startswith(b"\x1f\x8b") else file, size), options)


def only_person(readings: list[Reading]) -> Reading:
    if len(readings) > 1:
        raise Refusal(f"The person column names {len(readings)} people: give each a file of their own.")
    return readings[0]


@contextmanager
def refusing_damage() -> Iterator[None]:
    """What the libraries raise on damaged bytes."""
    try:
        yield
    except (
        pa.ArrowException,
        BadZipFile,
        zlib.error,
        csv.Error,
        EOFError,
        OSError,
        UnicodeError,
        NotImplementedError,
    ) as error:
        cause = " ".join(str(error).encode("ascii", "replace").decode().split())[:120]
        raise Refusal(f"The file is damaged or cannot be read ({cause!r}).") from error
