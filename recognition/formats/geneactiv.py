"""GENEActiv's .bin and its CSV export."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.errors import Refusal
from recognition.formats.actfast_parts import read_parts
from recognition.formats.dates import utc_offset
from recognition.formats.gather import NO_SAMPLES
from recognition.formats.limits import CHUNK_BYTES, Source
from recognition.formats.options import ReadOptions
from recognition.formats.signal import G, Piece, Signal
from recognition.formats.table import Layout, read_table
from recognition.formats.text import TextTable
from recognition.formats.times import time_column

PAGE = b"Recorded Data"
SOUND_PAGE = re.compile(PAGE + rb"\r?\n(?:[ -9;-~]{0,80}:[ -~]{0,80}\r?\n){8}[0-9A-Fa-f]{1,3600}(?:\r?\n|\Z)")


def with_header(signal: Signal, head: bytes) -> Signal:
    """Nobody confirms that the stated offset includes summer time, so it yields to the user's zone."""
    text = head.decode(errors="replace")
    zone = re.search(r"Time Zone\W+GMT(.{0,8})", text)
    rate = re.search(r"Measurement Frequency\W+([1-9]\d{1,3}(?:[.,]\d+)?)", text)
    rate_hz = float(rate[1].replace(",", ".")) if rate else None
    return replace(signal, rate_hz=rate_hz, utc_offset=utc_offset(zone[1]) if zone else None)


def read_geneactiv_csv(source: Source, options: ReadOptions) -> Signal:
    rows = (
        number for number, line in enumerate(source.head.splitlines()) if re.match(rb'"?\d+[-/.]\d+[-/.]\d+ ', line)
    )
    first = next(rows, None)
    if first is None or (table := TextTable(source, skip=first)).width < 4:
        raise Refusal(NO_SAMPLES)
    layout = Layout("geneactiv-csv", (1, 2, 3), (G,), time_column(0, "", table.first_rows[0], options))
    return with_header(read_table(table, layout, options), source.head)


def read_geneactiv_bin(source: Source) -> Signal:
    header, found, _ = source.head.partition(PAGE)
    if not found:
        raise Refusal(NO_SAMPLES)
    return with_header(Signal("geneactiv-bin", pieces(source, header), "wall", (G,)), header)


def pieces(source: Source, header: bytes) -> Iterator[Piece]:
    # actfast wants UTF-8 notes, and reserves memory for as many pages as the header claims.
    safe = re.sub(rb"(?<=Number of Pages:)[^\r\n]*", b"1", header.decode(errors="replace").encode())
    for series in read_parts(safe, sound_pages(source, len(header))):
        samples = series["high_frequency"]
        yield Piece(samples["datetime"] // 1000, samples["acceleration"].astype(np.float64))


def sound_pages(source: Source, skip: int) -> Iterator[bytes]:
    """A damaged page is left out, and leaves a gap. actfast would lose its place there."""
    rest = b""
    for chunk in source.chunks(skip):
        data = rest + chunk
        last = max(data.rfind(PAGE), 0)
        rest = data[last:]
        if len(rest) > CHUNK_BYTES:
            raise Refusal("This GENEActiv file is damaged: a page has no end.")
        yield b"".join(SOUND_PAGE.findall(data, 0, last))
    yield b"".join(SOUND_PAGE.findall(rest))
