"""Open a file or a request's body, tell its format from its content, and hand it to that format's reader."""

import csv
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import pyarrow as pa

from core.errors import Refusal
from core.gzipped import open_gzip
from recognition.formats.devices import actigraph, apps, axivity, empatica, geneactiv, sensor_logger
from recognition.formats.gravity import check_not_gravity_alone, check_steady_gravity
from recognition.formats.limits import Source, check_size
from recognition.formats.options import DEFAULTS, ReadOptions
from recognition.formats.reading import Reading, make_readings
from recognition.formats.signal import ANY_UNIT, NO_SAMPLES, Signal
from recognition.formats.tables.columns import no_axes
from recognition.formats.tables.layout import Layout, find_layout, read_table
from recognition.formats.tables.parquet import ParquetTable
from recognition.formats.tables.text import TextTable
from recognition.formats.tables.times import first_text, time_column

PHONE_APPS = ("sensorlogger", "metawear", "phyphox")
# Each takes a table and its plain layout, and returns a better layout if the table is its app's.
APP_LAYOUTS = (
    sensor_logger.csv_layout,
    apps.metawear_layout,
    apps.phyphox_layout,
    apps.banglejs_layout,
    apps.polar_layout,
)
ACCELERATION_MEMBERS = ("acc.csv", "accelerometer.csv", "raw data.csv")  # Empatica's, and phyphox's two
PHYPHOX_NOTES = {"time.csv", "device.csv"}

NOT_TEXT = "The file is neither text nor a known recording format. Save a table as CSV UTF-8."
EXPORT_CSV = "export the raw accelerometer samples as CSV, with columns for time, x, y and z"
WORKBOOK = "The file is a spreadsheet workbook: save the sheet as CSV UTF-8."
# Formats that people try and that have no reader, by how they begin.
UNREAD_FORMATS = {
    rb"Obj\x01": f"The file is Avro, as Empatica's EmbracePlus writes: {EXPORT_CSV}.",
    rb"[\x0c\x0e].{7}\.FIT": f"The file is a FIT activity file, as Garmin's watches write: {EXPORT_CSV}.",
    rb'\s*[\[{].{0,500}"ArrayAcc"': f"The file is Movesense JSON: {EXPORT_CSV}.",
    rb"\x89HDF": f"The file is HDF5: {EXPORT_CSV}.",
    rb"MATLAB \d\.\d MAT": f"The file is a MATLAB workspace: {EXPORT_CSV}.",
    rb"\x93NUMPY": f"The file is a NumPy array: {EXPORT_CSV}.",
    rb"SQLite format": f"The file is an SQLite database: {EXPORT_CSV}.",
    rb"0 {7}.{160}\d\d\.\d\d\.\d{4}\.": f"The file is EDF: {EXPORT_CSV}.",
    rb"\s*<\?xml": f"The file is XML, such as GPX, TCX or a health app's export: {EXPORT_CSV}.",
    rb"%PDF": f"The file is a PDF document: {EXPORT_CSV}.",
    rb"\xd0\xcf\x11\xe0": WORKBOOK,
    rb"7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd": "The file is packed, not as zip or gzip: unpack it.",
}
# What the libraries raise on damaged bytes.
DAMAGE = (pa.ArrowException, BadZipFile, zlib.error, csv.Error, EOFError, OSError, UnicodeError, NotImplementedError)


def read_file(path: Path, options: ReadOptions = DEFAULTS) -> Reading:
    """The recording in a file of any format. Refused if the file holds several people's."""
    return _only_person(read_people(path, options))


def read_people(path: Path, options: ReadOptions = DEFAULTS) -> list[Reading]:
    """A reading for each value of the file's person column; just one if it has no such column."""
    with path.open("rb") as file, _refusing_damage():
        readings = make_readings(_read_any(file, options), options)
    for reading in readings:
        check_steady_gravity(reading.recording.mg, reading.rate_hz)
        if reading.format.startswith(PHONE_APPS):
            check_not_gravity_alone(reading.recording.mg)
    return readings


def read_bytes(data: bytes, options: ReadOptions = DEFAULTS) -> Reading:
    """A piece of a recording in any CSV form, however short. Nothing is unpacked, so the caller's size limit holds."""
    with _refusing_damage():
        signal = _read_text(Source(partial(BytesIO, data), len(data), len(data)), options)
        return _only_person(make_readings(signal, options))


def _only_person(readings: list[Reading]) -> Reading:
    if len(readings) > 1:
        raise Refusal(f"The person column names {len(readings)} people: give each a file of their own.")
    return readings[0]


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        cause = " ".join(str(error).encode("ascii", "replace").decode().split())[:120]
        raise Refusal(f"The file is damaged or cannot be read ({cause!r}).") from error


def _read_any(file: BinaryIO, options: ReadOptions) -> Signal:
    size = file.seek(0, os.SEEK_END)
    check_size(size, size)
    file.seek(0)
    magic = file.read(4)
    file.seek(0)
    if magic == b"PAR1":
        table = ParquetTable(file, size, options)
        return read_table(table, find_layout("parquet", table, options), options)
    if magic in (b"PK\3\4", b"PK\5\6"):
        return _read_archive(Archive(ZipFile(file), size), options)
    if magic.startswith(b"\x1f\x8b"):
        source = Source(lambda: open_gzip(_rewound(file)), _stated_gzip_size(file, size), size)
    else:
        source = Source(partial(_rewound, file), size, size)
    return _read_stream(source, options)


def _rewound(file: BinaryIO) -> BinaryIO:
    file.seek(0)
    return file


def _stated_gzip_size(file: BinaryIO, size: int) -> int:
    """The unpacked size that ends a gzip file. It is too small if there are several members, or over 4 GiB."""
    file.seek(max(size - 4, 0))
    return int.from_bytes(file.read(), "little")


def _read_stream(source: Source, options: ReadOptions) -> Signal:
    """Any of the formats that are read from start to end."""
    for beginning, message in UNREAD_FORMATS.items():
        if re.match(beginning, source.head, re.DOTALL):
            raise Refusal(message)
    if axivity.is_cwa(source.head):
        return axivity.read_cwa(source)
    if geneactiv.is_bin(source.head):
        return geneactiv.read_bin(source)
    if re.match(rb"\s*(\[\s*)?\{", source.head):
        if b'"payload"' not in source.head:
            raise Refusal(f"The file is JSON, but not Sensor Logger's push messages: {EXPORT_CSV}.")
        return sensor_logger.read_push_file(source)
    return _read_text(source, options)


# Text


def _read_text(source: Source, options: ReadOptions) -> Signal:
    if actigraph.is_csv(source.head):
        return actigraph.read_csv(source, options)
    if geneactiv.is_csv(source.head):
        return geneactiv.read_csv(source, options)
    if b"\0" in source.head[:20]:
        raise Refusal(NOT_TEXT)
    table = TextTable(source)
    if not table.has_axes and not options.columns:
        return _read_unnamed(table, options)
    if not table.first_cells:
        raise Refusal(NO_SAMPLES)
    layout = find_layout("csv", table, options)
    if not options.columns:
        for app_layout in APP_LAYOUTS:
            if better := app_layout(table, layout, options):
                return read_table(table, better, options)
    return read_table(table, layout, options)


def _read_unnamed(table: TextTable, options: ReadOptions) -> Signal:
    """A table that names no x, y and z: Empatica's, Axivity's, or a bare `x,y,z` or `time,x,y,z`."""
    cells = [cell for cell in table.first_cells if cell]
    titles = [line for line in table.preamble if line.strip()]
    if re.search(rb"[\0-\x08]", table.source.head[:1000]):
        raise Refusal(NOT_TEXT)
    if not cells and not titles:
        raise Refusal("The file is empty.")
    if not cells:
        raise no_axes(titles[:1])
    if any(table.names):
        raise no_axes(table.names)
    if len(cells) not in (3, 4, 7):  # 7 is Axivity's AX6, with its gyroscope
        raise no_axes(cells)

    if empatica.is_start_row(cells):
        return empatica.read_csv(table, options)
    if len(cells) == 3:
        return read_table(table, Layout("csv", (0, 1, 2), ANY_UNIT), options)
    time = time_column(0, "", table.first_rows[0], options)
    layout = axivity.csv_layout(first_text(table.first_rows[0]), time) or Layout("csv", (1, 2, 3), ANY_UNIT, time)
    return read_table(table, layout, options)


# Zip files


class Archive:
    """A zip's members by their lower-case name, whatever folder they are in. Empty and hidden ones are left out."""

    def __init__(self, file: ZipFile, size: int) -> None:
        self.file = file
        self.size = size
        self.members: dict[str, list[ZipInfo]] = {}
        for member in file.infolist():
            name = PurePosixPath(member.filename.lower().replace("\\", "/")).name
            if member.file_size and not name.startswith("."):
                self.members.setdefault(name, []).append(member)

    def open(self, name: str) -> Source:
        member, *namesakes = self.members[name]
        if namesakes:
            raise Refusal("The zip holds several recordings: unpack it, and give them one by one.")
        is_encrypted = member.flag_bits & 1
        if is_encrypted or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise Refusal("The zip has a password or an unusual compression: unpack it first.")
        check_size(member.file_size, self.size)
        return Source(partial(self.file.open, member), member.file_size, self.size)


def _read_archive(archive: Archive, options: ReadOptions) -> Signal:
    """A .gt3x, an app's export with one file per sensor, or one recording zipped up."""
    names = archive.members.keys()
    if {"info.txt", "log.bin"} <= names:
        return actigraph.read_gt3x(archive.open("info.txt"), archive.open("log.bin"))
    if "activity.bin" in names:
        raise Refusal("This .gt3x file has the older layout: export a raw CSV from ActiLife.")
    if names & {"workbook.xml", "content.xml"}:
        raise Refusal(WORKBOOK)
    if "metadata.csv" in names or names & sensor_logger.MEMBER_FORMATS:
        return _read_sensor_logger_archive(archive, options)

    recordings = [name for name in ACCELERATION_MEMBERS if name in names] or list(names - PHYPHOX_NOTES)
    if len(recordings) != 1:
        raise Refusal("Found no single acceleration file in the zip: unpack it, and give that file.")
    signal = _read_stream(archive.open(recordings[0]), options)
    if signal.clock == "none" and "time.csv" in names:
        return apps.date_phyphox(signal, archive.open("time.csv"))
    return signal


def _read_sensor_logger_archive(archive: Archive, options: ReadOptions) -> Signal:
    for name, format in sensor_logger.MEMBER_FORMATS.items():
        if name in archive.members:
            source = archive.open(name)
            has_rows = b"\n" in source.head.strip()
            if has_rows:
                return replace(_read_stream(source, options), format=format)
    raise Refusal(f"This Sensor Logger export has no watch acceleration with gravity: {sensor_logger.SWITCH_ON}.")
