"""GENEActiv's CSV export, and its .bin: a text header, then pages of hexadecimal samples that each carry one time."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.errors import Refusal
from recognition.formats.devices.actfast_parts import read_parts
from recognition.formats.limits import CHUNK_BYTES, Source
from recognition.formats.options import ReadOptions
from recognition.formats.signal import NO_SAMPLES, G, Piece, Signal
from recognition.formats.tables.layout import Layout, read_table
from recognition.formats.tables.text import TextTable
from recognition.formats.tables.times import time_column, utc_offset

CSV_ROW = re.compile(rb'"?\d+[-/.]\d+[-/.]\d+ ')  # begins with a date
PAGE = b"Recorded Data"
SAMPLE_DIGITS = 12
# Eight lines of `key:value`, then up to 300 samples of 12 digits.
SOUND_PAGE = re.compile(PAGE + rb"\r?\n(?:[ -9;-~]{0,80}:[ -~]{0,80}\r?\n){8}[0-9A-Fa-f]{1,3600}(?:\r?\n|\Z)")


def is_csv(head: bytes) -> bool:
    return bool(re.search(rb"(?i)Device Type\W+GENEActiv", head[:1000]))


def is_bin(head: bytes) -> bool:
    return head.startswith(b"Device Identity")


def read_csv(source: Source, options: ReadOptions) -> Signal:
    first_row = next((number for number, line in enumerate(source.head.splitlines()) if CSV_ROW.match(line)), None)
    if first_row is None:
        raise Refusal(NO_SAMPLES)
    table = TextTable(source, skip=first_row)
    if table.width < 4:
        raise Refusal(NO_SAMPLES)
    layout = Layout("geneactiv-csv", (1, 2, 3), (G,), time_column(0, "", table.first_rows[0], options))
    return _with_rate_and_offset(read_table(table, layout, options), source.head)


def read_bin(source: Source) -> Signal:
    header, first_page, _ = source.head.partition(PAGE)
    if not first_page:
        raise Refusal(NO_SAMPLES)
    return _with_rate_and_offset(Signal("geneactiv-bin", _pieces(source, header), "wall", (G,)), header)


def _with_rate_and_offset(signal: Signal, header: bytes) -> Signal:
    """Add what the header states. The offset is not sure: no document says whether it includes summer time."""
    text = header.decode(errors="replace")
    zone = re.search(r"Time Zone\W+GMT(.{0,8})", text)
    rate = re.search(r"Measurement Frequency\W+([1-9]\d{1,3}(?:[.,]\d+)?)", text)
    rate_hz = float(rate[1].replace(",", ".")) if rate else None
    return replace(signal, rate_hz=rate_hz, utc_offset=utc_offset(zone[1]) if zone else None)


def _pieces(source: Source, header: bytes) -> Iterator[Piece]:
    source.count_ahead(map(_count_samples, _sound_pages(source, len(header))))
    # actfast wants its notes in UTF-8, and reserves memory for as many pages as the header claims.
    safe_header = re.sub(rb"(?<=Number of Pages:)[^\r\n]*", b"1", header.decode(errors="replace").encode())
    for series in read_parts(safe_header, map(b"".join, _sound_pages(source, len(header)))):
        samples = series["high_frequency"]
        yield Piece(samples["datetime"] // 1000, samples["acceleration"].astype(np.float64))


def _count_samples(pages: list[bytes]) -> int:
    last_lines = (page.rstrip().rpartition(b"\n")[2] for page in pages)
    return sum(len(digits) // SAMPLE_DIGITS for digits in last_lines)


def _sound_pages(source: Source, skip: int) -> Iterator[list[bytes]]:
    """The pages of each chunk. A damaged one is left out and leaves a gap, since actfast would lose its place there."""
    rest = b""
    for chunk in source.chunks(skip):
        data = rest + chunk
        last_page = max(data.rfind(PAGE), 0)
        rest = data[last_page:]
        if len(rest) > CHUNK_BYTES:
            raise Refusal("This GENEActiv file is damaged: a page has no end.")
        yield SOUND_PAGE.findall(data, 0, last_page)
    yield SOUND_PAGE.findall(rest)
