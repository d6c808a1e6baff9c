"""ActiGraph's .gt3x: a zip of `info.txt` and `log.bin`, whose records each hold one second."""

import re
import struct
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.errors import Refusal
from recognition.formats.dates import utc_offset
from recognition.formats.limits import Source
from recognition.formats.options import checked_rate
from recognition.formats.signal import G, Piece, Signal
from recognition.signal.recording import MICROS, even_times

SEPARATOR = 0x1E
HEADER = struct.Struct("<xBIH")  # separator, type, wall-clock second, payload size
PACKED, INT16 = 0, 26
COUNTS_PER_G = {"NEO": 341, "CLE": 341, "MOS": 256}  # by serial number, where the file states no scale


class Record(NamedTuple):
    type: int
    second: int
    payload: bytes


def read_gt3x(info: Source, log: Source) -> Signal:
    fields = dict(re.findall(r"(?m)^([\w ]{1,40}): *(\S*)", info.head.decode(errors="replace")))
    model = fields.get("Serial Number", "")[:3]
    try:
        rate_hz = checked_rate(float(fields["Sample Rate"].replace(",", ".")))
        scale = float(fields.get("Acceleration Scale", "0").replace(",", ".")) or COUNTS_PER_G[model]
    except (KeyError, ValueError):
        raise Refusal("This .gt3x file does not state its sample rate and scale: export a raw CSV.") from None
    if not 1 <= scale <= 65_536:
        raise Refusal(f"This .gt3x file states an impossible scale of {scale:g} counts per g.")
    turned = model == "MOS" and fields.get("Firmware") == "1.6.0"
    offset = utc_offset(fields.get("TimeZone", ""))
    samples = pieces(log, rate_hz, turned)
    return Signal("actigraph-gt3x", samples, "wall", (G / scale,), rate_hz, utc_offset=offset, offset_is_sure=True)


def pieces(log: Source, rate_hz: float, turned: bool) -> Iterator[Piece]:
    for records in sample_records(log):
        for (type, _), group in groupby(records, key=lambda record: (record.type, len(record.payload))):
            _, seconds, payloads = zip(*group, strict=True)
            counts = decode(type, np.frombuffer(b"".join(payloads), np.uint8).reshape(len(seconds), -1))
            times = np.array(seconds, np.int64)[:, None] * MICROS + even_times(0, rate_hz, counts.shape[1])
            values = counts.reshape(-1, 3).astype(np.float64)
            yield Piece(times.ravel(), values[:, [1, 0, 2]] * [1, -1, 1] if turned else values)


def decode(type: int, payloads: NDArray[np.uint8]) -> NDArray[np.int16]:
    """Counts by record, sample and axis."""
    records, size = payloads.shape
    if type == INT16:
        return payloads[:, : size // 6 * 6].copy().view("<i2").reshape(records, -1, 3)
    nibble = np.arange(size * 2 // 9 * 3) * 3  # where each 12-bit value starts
    words = payloads[:, nibble // 2].astype(np.uint16) << 8 | payloads[:, nibble // 2 + 1]
    values = (words << (nibble % 2 * 4).astype(np.uint16)).astype(np.int16) >> 4
    return values.reshape(records, -1, 3)[:, :, [1, 0, 2]]


def sample_records(log: Source) -> Iterator[list[Record]]:
    """A damaged record is skipped, and leaves a gap."""
    data, patience = b"", 200_000
    for chunk, is_last in with_last(log.chunks()):
        data += chunk
        xors = b"\0" + np.bitwise_xor.accumulate(np.frombuffer(data, np.uint8)).tobytes()
        records, at = [], data.find(SEPARATOR)
        while 0 <= at < len(data) - HEADER.size:
            type, second, size = HEADER.unpack_from(data, at)
            end = at + HEADER.size + size + 1
            if end > len(data) and not is_last:
                break
            is_whole = end <= len(data) and xors[at] ^ xors[end] == 0xFF
            if is_whole and type in (PACKED, INT16) and size >= 6:  # one byte marks a USB connection
                records.append(Record(type, second, data[at + HEADER.size : end - 1]))
                patience += 20
            elif (patience := patience - 1) < 0:
                raise Refusal("This .gt3x file is damaged: its log holds hardly any samples.")
            at = data.find(SEPARATOR, end if is_whole else at + 1)
        data = data[at:] if at >= 0 else b""
        yield records


def with_last(chunks: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    yield from ((chunk, False) for chunk in chunks)
    yield b"", True
