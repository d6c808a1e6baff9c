"""Zip files: a .gt3x, an app's export with one file per sensor, or one recording zipped up."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import numpy as np
import pyarrow as pa

from core.errors import Refusal
from recognition.formats.gt3x import read_gt3x
from recognition.formats.limits import Source, check_size
from recognition.formats.options import ReadOptions
from recognition.formats.sensor_logger import WATCH_STREAMS
from recognition.formats.signal import NO_TIME, Piece, Signal
from recognition.formats.streams import read_stream
from recognition.formats.text import SEPARATORS
from recognition.formats.times import parse_ticks
from recognition.signal.recording import MICROS

SENSOR_LOGGER = {f"{stream}.csv": stream for stream in WATCH_STREAMS}
OTHER_APPS = ("acc.csv", "accelerometer.csv", "raw data.csv")  # Empatica, and phyphox twice


class Archive:
    """Members by their lower-case name, whatever folder they are in."""

    def __init__(self, file: ZipFile, size: int) -> None:
        self.file, self.size = file, size
        self.members: dict[str, list[ZipInfo]] = {}
        for member in file.infolist():
            name = PurePosixPath(member.filename.lower().replace("\\", "/")).name
            if member.file_size and not name.startswith("."):
                self.members.setdefault(name, []).append(member)

    def open(self, name: str) -> Source:
        member, *others = self.members[name]
        if others:
            raise Refusal("The zip holds several recordings: unpack it, and give them one by one.")
        if member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise Refusal("The zip has a password or an unusual compression: unpack it first.")
        check_size(member.file_size, self.size)
        return Source(self.file.open(member), self.size)


def read_archive(archive: Archive, options: ReadOptions) -> Signal:
    names = archive.members.keys()
    if {"info.txt", "log.bin"} <= names:
        return read_gt3x(archive.open("info.txt"), archive.open("log.bin"))
    if "activity.bin" in names:
        raise Refusal("This .gt3x file has the older layout: export a raw CSV from ActiLife.")
    if names & {"workbook.xml", "content.xml"}:
        raise Refusal("The file is a spreadsheet workbook: save the sheet as CSV UTF-8.")
    if "metadata.csv" in names or names & SENSOR_LOGGER:
        return read_sensor_logger(archive, options)
    recordings = [name for name in OTHER_APPS if name in names] or list(names - {"time.csv", "device.csv"})
    if len(recordings) != 1:
        raise Refusal("Found no single acceleration file in the zip: unpack it, and give that file.")
    signal = read_stream(archive.open(recordings[0]), options)
    if signal.clock == "none" and "time.csv" in names:
        return replace(signal, clock="utc", pieces=place_phyphox(signal, archive.open("time.csv")))
    return signal


def read_sensor_logger(archive: Archive, options: ReadOptions) -> Signal:
    for name, stream in SENSOR_LOGGER.items():
        if name in archive.members and b"\n" in (source := archive.open(name)).head.strip():
            device = "wearos" if stream == "watchtotalacceleration" else "apple"
            return replace(read_stream(source, options), format=f"sensorlogger-{device}")
    raise Refusal(
        "This Sensor Logger export has no watch acceleration with gravity: "
        "record Wrist Motion (Apple Watch) or Watch Total Acceleration (Wear OS)."
    )


def place_phyphox(signal: Signal, events: Source) -> Iterator[Piece]:
    """phyphox's clock stands still during a pause, so each sample counts from the last START before it."""
    lines = events.head.decode(errors="replace").splitlines() or [""]
    rows = csv.reader(lines, delimiter=max(SEPARATORS, key=lines[0].count))
    starts = [row for row in rows if len(row) > 2 and row[0] == "START"]
    running, system = (parse_ticks(pa.array([row[i] for row in starts], pa.string()), MICROS) for i in (1, 2))
    if not starts or NO_TIME in running or NO_TIME in system:
        raise Refusal("This phyphox export's meta/time.csv has no usable START row.")
    for piece in signal.pieces:
        if piece.times is None:
            raise Refusal("This phyphox export has no time column.")
        run = np.searchsorted(running, piece.times, side="right").clip(1) - 1
        yield piece._replace(times=np.where(piece.times == NO_TIME, NO_TIME, piece.times + (system - running)[run]))
