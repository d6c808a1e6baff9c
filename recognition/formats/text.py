"""Delimited text as a table: where its header and rows begin, and its rows a block at a time."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyarrow import csv as arrow_csv

from core.errors import Refusal
from recognition.formats.cells import NUMBER, PADDING
from recognition.formats.columns import tidy_name, triples
from recognition.formats.limits import Source
from recognition.formats.table import Batch

SEPARATORS = "\t;|,"  # the comma last, because it may be a decimal mark
MAX_HEADER_LINES = 200
MAX_ROW_BYTES = 1 << 15
MAX_COLUMNS = 1000


def split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip(PADDING) for cell in cells[: MAX_COLUMNS + 1]]


def count_numbers(cells: list[str]) -> int:
    return sum(bool(re.fullmatch(NUMBER, cell[:40].replace("−", "-"))) for cell in cells)


class TextTable:
    """`preamble` is the lines above the rows. `names` are empty strings if no line there names x, y and z."""

    def __init__(self, source: Source, skip: int = 0) -> None:
        self.source = source
        lines = source.head.splitlines(keepends=True)[:MAX_HEADER_LINES]
        texts = [line.decode(errors="replace").rstrip("\r\n") for line in lines]
        first, self.separator, names = find_header(texts, skip) or find_bare_rows(texts, skip)
        self.preamble = texts[:first]
        self.offset = sum(map(len, lines[:first]))
        self.first_cells = split(texts[first], self.separator) if first < len(texts) else []
        self.named = bool(names)
        self.filled_width = len(names) or len(self.first_cells)
        self.width = max(len(names), len(self.first_cells), 1)
        if self.width > MAX_COLUMNS:
            raise Refusal(f"The table has more than the limit of {MAX_COLUMNS} columns.")
        self.names = names + [""] * (self.width - len(names))
        rows = source.head[self.offset :]
        whole_rows = rows[: row_end(rows)] or rows
        self.first_rows = list(self.parse(whole_rows, list(range(self.width)), []).values()) if self.first_cells else []

    def after_first_row(self) -> "TextTable":
        return TextTable(self.source, skip=len(self.preamble) + 1)

    def batches(self, columns: list[int], decimals: list[int]) -> Iterator[Batch]:
        rest = b""
        for chunk in self.source.chunks(self.offset):
            block = rest + chunk
            end = row_end(block)
            rest = block[end:]
            if len(rest) > MAX_ROW_BYTES:
                raise Refusal(f"A row is longer than the limit of {MAX_ROW_BYTES:,} bytes.")
            yield partial(self.parse, memoryview(block)[:end], columns, decimals)
        if rest:
            yield partial(self.parse, rest, columns, decimals)

    def parse(self, block: bytes | memoryview, columns: list[int], decimals: list[int]) -> dict[int, pa.Array]:
        """Each way is slower than the one before, and takes more: clean numbers, any cells, rows of any length."""
        names = [str(index) for index in range(self.width)]
        unnamed = range(self.filled_width, self.width)
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(block),
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
                arrow_csv.ParseOptions(delimiter=self.separator),
                arrow_csv.ConvertOptions(
                    include_columns=[names[index] for index in sorted({*columns, *unnamed})],
                    column_types={name: pa.float64() if int(name) in decimals else pa.string() for name in names},
                    decimal_point="," if "," in "".join(self.first_cells) and self.separator != "," else ".",
                    check_utf8=False,
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            return self.parse(block, columns, []) if decimals else self.parse_ragged(bytes(block), columns)
        if any(table[name].null_count < len(table) for name in names[self.filled_width :]):
            return self.parse_ragged(bytes(block), columns)
        whole = table.combine_chunks()
        return {index: whole[names[index]].chunk(0) for index in columns}

    def parse_ragged(self, block: bytes, columns: list[int]) -> dict[int, pa.Array]:
        """Short rows are padded: a note below the table, a last row cut off, a label left out."""
        if block.count(b"\n") + block.count(b"\r") > 50_000 + 2 * block.count(self.separator.encode()):
            raise Refusal("Most lines of the file are not rows of its table.")
        text = io.StringIO(block.decode(errors="surrogateescape"), newline="")
        cells: dict[int, list[bytes | None]] = {index: [] for index in columns}
        for row in filter(None, csv.reader(text, delimiter=self.separator, skipinitialspace=True)):
            if "".join(row[self.filled_width :]).strip(PADDING):
                shown = self.separator.join(row).encode(errors="replace").decode()[:60]
                raise Refusal(f"The row {shown!r} has more cells than the table has columns.")
            for index, column in cells.items():
                column.append(row[index].encode(errors="surrogateescape") or None if index < len(row) else None)
        return {index: pa.array(column, pa.binary()).view(pa.string()) for index, column in cells.items()}


def row_end(block: bytes) -> int:
    """Just past the last line end that is not inside quotes."""
    end = max(block.rfind(b"\n"), block.rfind(b"\r", -MAX_ROW_BYTES)) + 1
    quote = block.rfind(b'"', max(0, end - MAX_ROW_BYTES // 2), end)
    if quote >= 0 and block.count(b'"', 0, end) % 2:
        return max(block.rfind(b"\n", 0, quote), block.rfind(b"\r", 0, quote)) + 1
    return end


def find_header(lines: list[str], skip: int) -> tuple[int, str, list[str]] | None:
    """The first row's line, the separator and the column names."""
    found = None
    for number, line in enumerate(lines[skip:], skip):
        if found and count_numbers(split(line, found[1])) >= 2:
            return number, found[1], found[2]
        for separator in SEPARATORS if "z" in line.lower() else "":
            if triples(names := [tidy_name(cell) for cell in split(line, separator)]):
                found = (number, separator, names)
                break
        else:
            if found and number == found[0] + 1:
                found = (*found[:2], with_units(found[2], split(line, found[1])))
    return found and (found[0] + 1, *found[1:])


def with_units(names: list[str], units: list[str]) -> list[str]:
    """A row of units below the header becomes part of the names."""
    joined = [
        f"{name} ({unit})" if unit in ("s", "ms", "us", "ns") and "(" not in name else name
        for name, unit in zip(names, units, strict=False)
    ]
    return joined + names[len(joined) :]


def find_bare_rows(lines: list[str], skip: int) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[skip:], skip):
        for separator in SEPARATORS:
            if count_numbers(split(line, separator)) >= 3:
                return number, separator, []
    return len(lines), ",", []
