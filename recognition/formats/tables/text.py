"""Delimited text as a table: where its header and rows begin, and its rows a block at a time."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from core.errors import Refusal
from core.text import UNKNOWN_ENCODING
from recognition.formats.labels import decoded
from recognition.formats.limits import Source
from recognition.formats.tables.cells import NUMBER, PADDING
from recognition.formats.tables.columns import tidy_name, triples
from recognition.formats.tables.layout import Batch, Columns

SEPARATORS = "\t;|,"  # the comma last, because it may be a decimal mark
SPACE = " "  # separates only where nothing else does, because names and dates hold spaces too
TIME_UNITS = ("s", "ms", "us", "ns")
MAX_HEADER_LINES = 200
MAX_ROW_BYTES = 1 << 15
MAX_COLUMNS = 1000
MISREAD_TITLE = re.compile(r"[^(\[]*\ufffd")  # a byte that is no letter, other than in a unit such as (m/s²)


class TableStart(NamedTuple):
    first_row: int  # its line number, from 0
    separator: str
    names: list[str]  # from a header that names x, y and z; otherwise none


class TextTable:
    """The table that begins at or after line `skip` of a source.

    `preamble` is the lines above its rows, and `first_cells` its first row: empty if it has none. `has_axes` says
    whether a header names x, y and z.
    """

    def __init__(self, source: Source, skip: int = 0) -> None:
        self.source = source
        raw_lines = source.head.splitlines(keepends=True)[:MAX_HEADER_LINES]
        lines = _decoded_lines(raw_lines)
        start = _find_start(lines, skip)
        if any(map(MISREAD_TITLE.match, start.names)):  # it could be that of the labels, which would be left out
            raise Refusal(UNKNOWN_ENCODING)
        self.separator = start.separator
        self.has_axes = bool(start.names)
        self.preamble = lines[: start.first_row]
        self.offset = sum(map(len, raw_lines[: start.first_row]))
        self.first_cells = _split(lines[start.first_row], self.separator) if start.first_row < len(lines) else []

        # Rows may end in separators, and so be wider than the header. The cells past `filled_width` must be empty.
        self.filled_width = len(start.names) or len(self.first_cells)
        self.width = max(len(start.names), len(self.first_cells), 1)
        if self.width > MAX_COLUMNS:
            raise Refusal(f"The table has more than the limit of {MAX_COLUMNS} columns.")
        names = start.names or self._other_header()
        self.names = (names + [""] * self.width)[: self.width]
        self.has_decimal_commas = self.separator != "," and "," in "".join(self.first_cells)

        self.first_rows: list[pa.Array] = []
        if self.first_cells:
            rows = source.head[self.offset :]
            whole_rows = rows[: _end_of_rows(rows)] or rows
            self.first_rows = list(self._parse(whole_rows, list(range(self.width)), []).values())

    def after_first_row(self) -> "TextTable":
        return TextTable(self.source, skip=len(self.preamble) + 1)

    def batches(self, columns: list[int], decimals: list[int]) -> Iterator[Batch]:
        self.source.count_ahead(map(self._count_rows, self._blocks()))
        for block in self._blocks():
            yield partial(self._parse, block, columns, decimals)

    def _blocks(self) -> Iterator[memoryview]:
        """The whole rows of each chunk."""
        rest = b""
        for chunk in self.source.chunks(self.offset):
            block = rest + chunk
            end = _end_of_rows(block)
            rest = block[end:]
            if len(rest) > MAX_ROW_BYTES:
                raise Refusal(f"A row is longer than the limit of {MAX_ROW_BYTES:,} bytes.")
            yield memoryview(block)[:end]
        if rest:
            yield memoryview(rest)

    def _count_rows(self, block: memoryview) -> int:
        """How many rows `_parse` would find: the lines that are not empty, unless quotes may join some."""
        characters = np.frombuffer(block, np.uint8)
        if (characters == ord('"')).any():
            return len(self._parse(block, [0], [])[0])
        is_line_end = (characters == ord("\n")) | (characters == ord("\r"))
        begins_line = is_line_end[:-1] & ~is_line_end[1:]
        begins_with_line = not is_line_end[:1].all()
        return int(np.count_nonzero(begins_line)) + begins_with_line

    def _other_header(self) -> list[str]:
        """The names in the last line above the rows, if it has enough of them to be a header."""
        above = [line for line in self.preamble if line.strip()]
        names = [tidy_name(cell) for cell in _split(above[-1], self.separator)] if above else []
        return names if sum(map(bool, names)) >= 3 else []

    def _parse(self, block: bytes | memoryview, columns: list[int], decimals: list[int]) -> Columns:
        """Parse whole rows in the quickest way that takes them: clean numbers, any cells, or rows of any length."""
        names = [str(index) for index in range(self.width)]
        must_be_empty = range(self.filled_width, self.width)
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(block),
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
                arrow_csv.ParseOptions(delimiter=self.separator),
                arrow_csv.ConvertOptions(
                    include_columns=[names[index] for index in sorted({*columns, *must_be_empty})],
                    column_types={name: pa.float64() if int(name) in decimals else pa.string() for name in names},
                    decimal_point="," if self.has_decimal_commas else ".",
                    check_utf8=False,
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            if decimals:
                return self._parse(block, columns, decimals=[])
            return self._parse_ragged(bytes(block), columns)
        if any(table[names[index]].null_count < len(table) for index in must_be_empty):
            return self._parse_ragged(bytes(block), columns)
        whole = table.combine_chunks()
        return {index: whole[names[index]].chunk(0) for index in columns}

    def _parse_ragged(self, block: bytes, columns: list[int]) -> Columns:
        """Parse row by row, and pad the short ones: a note below the table, a last row cut off, a label left out."""
        line_ends = block.count(b"\n") + block.count(b"\r")
        if line_ends > 50_000 + 2 * block.count(self.separator.encode()):
            raise Refusal("Most lines of the file are not rows of its table.")
        text = io.StringIO(block.decode(errors="surrogateescape"), newline="")
        cells: dict[int, list[bytes | None]] = {index: [] for index in columns}
        for row in filter(None, csv.reader(text, delimiter=self.separator, skipinitialspace=True)):
            if "".join(row[self.filled_width :]).strip(PADDING):
                shown = self.separator.join(row).encode(errors="replace").decode()[:60]
                raise Refusal(f"The row {shown!r} has more cells than the table has columns.")
            for index, column in cells.items():
                cell = row[index] if index < len(row) else ""
                column.append(cell.encode(errors="surrogateescape") or None)
        return {index: pa.array(column, pa.binary()).view(pa.string()) for index, column in cells.items()}


def _decoded_lines(raw_lines: list[bytes]) -> list[str]:
    """The lines as text, without their ends."""
    try:
        lines, _code_page = decoded([line.rstrip(b"\r\n").decode(errors="surrogateescape") for line in raw_lines])
    except Refusal:
        # A device may pad its header with bytes that are no text at all. Its numbers can still be read.
        return [line.rstrip(b"\r\n").decode(errors="replace") for line in raw_lines]
    return lines


def _end_of_rows(block: bytes) -> int:
    """Just past the last line end that is not inside quotes."""
    end = max(block.rfind(b"\n"), block.rfind(b"\r", -MAX_ROW_BYTES)) + 1
    last_quote = block.rfind(b'"', max(0, end - MAX_ROW_BYTES // 2), end)
    quote_is_open = last_quote >= 0 and block.count(b'"', 0, end) % 2
    if quote_is_open:
        return max(block.rfind(b"\n", 0, last_quote), block.rfind(b"\r", 0, last_quote)) + 1
    return end


def _split(line: str, separator: str) -> list[str]:
    if separator == SPACE:
        line = line.strip("# ").replace(" (", "(").replace(" [", "[")  # a unit belongs to the name before it
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip(PADDING) for cell in cells[: MAX_COLUMNS + 1]]


def _count_numbers(line: str, separator: str) -> int:
    return sum(bool(re.fullmatch(NUMBER, cell[:40].replace("−", "-"))) for cell in _split(line, separator))


def _find_start(lines: list[str], skip: int) -> TableStart:
    for separators in (SEPARATORS, SPACE):
        if start := _find_header(lines, skip, separators) or _find_bare_rows(lines, skip, separators):
            return start
    return TableStart(len(lines), ",", [])


def _find_header(lines: list[str], skip: int, separators: str) -> TableStart | None:
    """The start of the rows below the last line above them that names x, y and z."""
    found = None
    for number, line in enumerate(lines[skip:], skip):
        if found and _count_numbers(line, found.separator) >= 2:
            return found._replace(first_row=number)
        if header := _as_header(line, separators):
            separator, names = header
            found = TableStart(number + 1, separator, names)
        elif found and number == found.first_row:
            found = found._replace(names=_with_time_units(found.names, _split(line, found.separator)))
    return found


def _as_header(line: str, separators: str) -> tuple[str, list[str]] | None:
    """The separator and the names of a line that names x, y and z."""
    if "z" not in line.lower():
        return None
    for separator in separators:
        names = [tidy_name(cell) for cell in _split(line, separator)]
        if triples(names):
            return separator, names
    return None


def _with_time_units(names: list[str], row_of_units: list[str]) -> list[str]:
    """The names, with any unit of time that the row below them gives."""
    joined = [
        f"{name} ({unit})" if unit in TIME_UNITS and "(" not in name else name
        for name, unit in zip(names, row_of_units, strict=False)
    ]
    return joined + names[len(joined) :]


def _find_bare_rows(lines: list[str], skip: int, separators: str) -> TableStart | None:
    """The first line with three numbers."""
    for number, line in enumerate(lines[skip:], skip):
        for separator in separators:
            if _count_numbers(line, separator) >= 3:
                return TableStart(number, separator, [])
    return None
