"""ActiGraph's raw CSV export, and its .gt3x: a zip of `info.txt` and `log.bin`, whose records each hold one second."""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from core.errors import Refusal
from recognition.formats.limits import Source
from recognition.formats.options import ReadOptions, checked_rate
from recognition.formats.signal import NO_SAMPLES, G, Piece, Signal
from recognition.formats.tables.columns import Axes, find_axes
from recognition.formats.tables.layout import Layout, read_table
from recognition.formats.tables.text import TextTable
from recognition.formats.tables.times import parse_dates, time_column, utc_offset
from recognition.signal.recording import MICROS, even_times

BANNER_BYTES = 1000

RECORD_SEPARATOR = 0x1E
RECORD_HEADER = struct.Struct("<xBIH")  # separator, type, wall-clock second, payload size
PACKED_RECORD = 0  # 12 bits a value, in the order y, x, z
INT16_RECORD = 26  # in the order x, y, z
INT16_SAMPLE_BYTES = 6
PACKED_SAMPLE_NIBBLES = 9
SWAP_X_AND_Y = [1, 0, 2]
COUNTS_PER_G = {"NEO": 341, "CLE": 341, "MOS": 256}  # by serial number, where the file states no scale
# A log of noise would take minutes to search, so only this many records may be useless, plus some for each useful one.
SKIPS_ALLOWED = 200_000
SKIPS_PER_RECORD = 20


def is_csv(head: bytes) -> bool:
    return b"Created By ActiGraph" in head[:BANNER_BYTES]


def read_csv(source: Source, options: ReadOptions) -> Signal:
    head = source.head.decode(errors="replace")
    rate = re.search(r" at (\d{1,5}) Hz", head[:BANNER_BYTES])
    if not rate or re.search(r"Epoch Period \(hh:mm:ss\) [0:]*[1-9]", head):
        raise Refusal("This ActiGraph file holds epoch counts, not acceleration: export the raw CSV, or use the .gt3x.")
    date_order = _stated_date_order(head[:BANNER_BYTES]) or options.date_order

    table = TextTable(source)
    if not table.first_cells:
        raise Refusal(NO_SAMPLES)
    stamp = next((index for index, cell in enumerate(table.first_cells) if ":" in cell), None)
    axes = _axes(table, stamp_is_first=stamp == 0)
    time = None if stamp is None else time_column(stamp, "", table.first_rows[stamp], options, date_order)
    layout = Layout("actigraph-raw-csv", axes, (G,), time, rate_hz=checked_rate(int(rate[1])))
    signal = replace(read_table(table, layout, options), fills_idle_sleep=True)
    return signal if time else replace(signal, clock="wall", start=_stated_start(head, date_order))


def _stated_date_order(banner: str) -> str | None:
    """`mdy` from `date format M/d/yyyy`, and so on."""
    pattern = re.search(r"date format (.*?) at ", banner)
    letters = re.findall("[dmy]", pattern[1].lower()) if pattern else []
    order = "".join(dict.fromkeys(letters))
    return order if len(order) == 3 else None


def _stated_start(head: str, date_order: str | None) -> int:
    date = re.search(r"Start Date ([\w./ -]+)", head)
    time = re.search(r"Start Time ([\d:]+)", head)
    if not date or not time:
        raise Refusal("This ActiGraph file's header lacks its Start Date or Start Time.")
    start = pa.array([f"{date[1].strip()} {time[1]}"])
    return int(parse_dates(start, iso=False, zoned=False, order=date_order)[0])


def _axes(table: TextTable, *, stamp_is_first: bool) -> Axes:
    if table.has_axes:
        return find_axes(table.names).axes
    first = 1 if stamp_is_first else 0
    if sum(map(bool, table.first_cells)) != first + 3:
        raise Refusal("This ActiGraph file has other columns than x, y and z: export it with column headers.")
    return first, first + 1, first + 2


class Record(NamedTuple):
    type: int
    second: int  # since 1970, on the wall clock
    payload: bytes


def read_gt3x(info: Source, log: Source) -> Signal:
    fields = dict(re.findall(r"(?m)^([\w ]{1,40}): *(\S*)", info.head.decode(errors="replace")))
    model = fields.get("Serial Number", "")[:3]
    try:
        rate_hz = checked_rate(float(fields["Sample Rate"].replace(",", ".")))
        counts_per_g = float(fields.get("Acceleration Scale", "0").replace(",", ".")) or COUNTS_PER_G[model]
    except (KeyError, ValueError):
        raise Refusal("This .gt3x file does not state its sample rate and scale: export a raw CSV.") from None
    if not 1 <= counts_per_g <= 65_536:
        raise Refusal(f"This .gt3x file states an impossible scale of {counts_per_g:g} counts per g.")
    has_turned_axes = model == "MOS" and fields.get("Firmware") == "1.6.0"
    return Signal(
        "actigraph-gt3x",
        _pieces(log, rate_hz, has_turned_axes),
        clock="wall",
        units=(G / counts_per_g,),
        rate_hz=rate_hz,
        utc_offset=utc_offset(fields.get("TimeZone", "")),
        offset_is_sure=True,
    )


def _pieces(log: Source, rate_hz: float, has_turned_axes: bool) -> Iterator[Piece]:
    log.count_ahead(map(_count_samples, _sample_records(log)))
    for records in _sample_records(log):
        # Records of one type and size are decoded together, as one array.
        for (type, _), alike in groupby(records, key=lambda record: (record.type, len(record.payload))):
            _, seconds, payloads = zip(*alike, strict=True)
            counts = _decode(type, np.frombuffer(b"".join(payloads), np.uint8).reshape(len(seconds), -1))
            times = np.array(seconds, np.int64)[:, None] * MICROS + even_times(0, rate_hz, counts.shape[1])
            values = counts.reshape(-1, 3).astype(np.float64)
            if has_turned_axes:
                values = values[:, SWAP_X_AND_Y] * [1, -1, 1]
            yield Piece(times.ravel(), values)


def _count_samples(records: list[Record]) -> int:
    return sum(_samples_in(record.type, len(record.payload)) for record in records)


def _samples_in(type: int, payload_bytes: int) -> int:
    if type == INT16_RECORD:
        return payload_bytes // INT16_SAMPLE_BYTES
    return payload_bytes * 2 // PACKED_SAMPLE_NIBBLES


def _decode(type: int, payloads: NDArray[np.uint8]) -> NDArray[np.int16]:
    """Counts of shape (records, samples, 3), from payloads of shape (records, bytes)."""
    records, size = payloads.shape
    samples = _samples_in(type, size)
    if type == INT16_RECORD:
        whole_samples = payloads[:, : samples * INT16_SAMPLE_BYTES]
        return whole_samples.copy().view("<i2").reshape(records, -1, 3)
    # A value is three nibbles, and a sample nine. Take the two bytes around each value, shift it to the top of
    # their 16 bits, and shift it down again as a signed number, which extends its sign.
    first_nibbles = np.arange(samples * 3) * 3
    first_bytes = first_nibbles // 2
    words = payloads[:, first_bytes].astype(np.uint16) << 8 | payloads[:, first_bytes + 1]
    at_top = words << (first_nibbles % 2 * 4).astype(np.uint16)
    values = at_top.astype(np.int16) >> 4
    return values.reshape(records, -1, 3)[:, :, SWAP_X_AND_Y]


def _sample_records(log: Source) -> Iterator[list[Record]]:
    """The records with samples, a list for each chunk of the log. A damaged record is skipped, and leaves a gap."""
    data = b""
    skips_left = SKIPS_ALLOWED
    for chunk in chain(log.chunks(), [b""]):
        more_follows = bool(chunk)
        data += chunk
        # A sound record's bytes XOR to 0xFF. With running XORs, checking one takes two look-ups.
        xors = b"\0" + np.bitwise_xor.accumulate(np.frombuffer(data, np.uint8)).tobytes()
        records = []
        at = data.find(RECORD_SEPARATOR)
        while 0 <= at < len(data) - RECORD_HEADER.size:
            type, second, size = RECORD_HEADER.unpack_from(data, at)
            end = at + RECORD_HEADER.size + size + 1  # the last byte is the checksum
            if end > len(data) and more_follows:
                break
            is_sound = end <= len(data) and xors[at] ^ xors[end] == 0xFF
            # A payload too short for a sample marks a USB connection.
            if is_sound and type in (PACKED_RECORD, INT16_RECORD) and size >= INT16_SAMPLE_BYTES:
                records.append(Record(type, second, data[at + RECORD_HEADER.size : end - 1]))
                skips_left += SKIPS_PER_RECORD
            else:
                skips_left -= 1
                if skips_left < 0:
                    raise Refusal("This .gt3x file is damaged: its log holds hardly any samples.")
            at = data.find(RECORD_SEPARATOR, end if is_sound else at + 1)
        data = data[at:] if at >= 0 else b""
        yield records
