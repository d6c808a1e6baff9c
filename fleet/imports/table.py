"""Finds the table in a file: its header, and the rows below."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from django.utils.translation import gettext as _

from core.errors import Refusal
from fleet.imports.columns import KINDS, LONGEST_TITLE, columns_by_title, simplified
from fleet.imports.sheets import ImportedSheet, read_sheets

MAX_ROWS = 10_000
MAX_COLUMNS = 200
HEADER_WITHIN = 30  # lines

INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"))
# What people type for "nothing here". A name or a staff number is always taken as it stands.
PLACEHOLDER = re.compile(r"[-–—_/?.*`]+|n/?a|n\.a\.?|#n/a|none|null|nil|no|tb[acd]|无|暂无|没有", re.IGNORECASE)
NEVER_PLACEHOLDERS = {"staff number", "name", "first name", "last name", "username"}
TOTAL = re.compile(r"((sub|grand) ?)?totals?( ?:.*)?|sum|(合计|总计|小计)([:：].*)?", re.IGNORECASE)
MARKED_AS_TEXT = re.compile(r"'[\d+]")
HAN = re.compile(r"[\u4e00-\u9fff]+")

Cells = dict[str, str]  # one row, by column


class SheetTable(NamedTuple):
    kind: str
    columns: list[str]
    rows: list[tuple[int, Cells]]  # with the numbers that a spreadsheet shows
    unread: list[str]  # other columns and sheets, and rows of totals
    code_page: str = ""  # in which a file that is not Unicode was read


class Header(NamedTuple):
    """A line that may be the header."""

    sheet: ImportedSheet
    line: int  # from 0
    columns: set[str]
    missing: list[str]


def read_table(data: bytes, kind: str) -> SheetTable:
    """The rows below the line that names the most of this kind's columns."""
    sheets = list(read_sheets(data))
    header = max(_headers(sheets, kind), key=lambda line: (-len(line.missing), len(line.columns)), default=None)
    if header is None or header.missing:
        missing = header.missing if header else KINDS[kind].required
        raise Refusal(_("No header row names these columns: %(names)s.") % {"names": ", ".join(missing)})
    table = _below(header, kind)
    table.unread.extend(sheet.name for sheet in sheets if sheet.name != header.sheet.name and sheet.grid)
    return table


def _headers(sheets: list[ImportedSheet], kind: str) -> Iterator[Header]:
    by_title = columns_by_title(KINDS[kind])
    for sheet in sheets:
        for line, cells in enumerate(sheet.grid[:HEADER_WITHIN]):
            columns = {by_title[title] for title in map(simplified, cells[:MAX_COLUMNS]) if title in by_title}
            if {"first name", "last name"} <= columns:
                columns.add("name")
            yield Header(sheet, line, columns, [name for name in KINDS[kind].required if name not in columns])


def _below(header: Header, kind: str) -> SheetTable:
    titles = [tidy(cell) for cell in header.sheet.grid[header.line]]
    places = _places(titles, kind)
    unread = [
        title[:LONGEST_TITLE] for at, title in enumerate(titles[:MAX_COLUMNS]) if title and at not in places.values()
    ]
    repeated_header = {column: titles[place] for column, place in places.items()}
    rows = []
    for number, line in enumerate(header.sheet.grid[header.line + 1 :], header.line + 2):
        _refuse_broken(line, number, len(titles), places)
        cells = {column: tidy(line[place]) if place < len(line) else "" for column, place in places.items()}
        if not any(cells.values()) or cells == repeated_header:
            continue
        first_cell = tidy(next(filter(str.strip, line)))
        if TOTAL.fullmatch(first_cell):
            unread.append(f"{first_cell[:LONGEST_TITLE]} ({number})")
        else:
            rows.append((number, _with_whole_name(_without_placeholders(cells))))
        if len(rows) > MAX_ROWS:
            break
    if not 0 < len(rows) <= MAX_ROWS:
        raise Refusal(_("The table must have between 1 and %(limit)d rows.") % {"limit": MAX_ROWS})
    return SheetTable(kind, list(rows[0][1]), rows, unread, header.sheet.code_page)


def _places(titles: list[str], kind: str) -> dict[str, int]:
    """Where in a line each column is."""
    by_title = columns_by_title(KINDS[kind])
    places: dict[str, int] = {}
    for place, title in enumerate(titles):
        column = by_title.get(simplified(title))
        if column in places:
            both = {"one": titles[places[column]], "other": title}
            raise Refusal(_("The columns “%(one)s” and “%(other)s” mean the same. Remove one.") % both)
        if column:
            places[column] = place
    return places


def _refuse_broken(line: list[str], number: int, width: int, places: dict[str, int]) -> None:
    if "".join(line[width:]).strip():
        raise Refusal(_("Row %(row)d has more cells than the header has columns.") % {"row": number})
    for cell in (line[place] for place in places.values() if place < len(line)):
        holds_whole_rows = "\n" in cell and cell.count(",") + cell.count(";") >= width > 1
        if holds_whole_rows:
            raise Refusal(_("Row %(row)d seems to have a quotation mark that is never closed.") % {"row": number})


def tidy(cell: str) -> str:
    """The text without invisible characters and spare spaces, and with its accents joined to their letters."""
    text = " ".join(unicodedata.normalize("NFC", cell).translate(INVISIBLE).split())
    # Two ways in which people keep a spreadsheet from dropping zeros: ="017" and '017.
    if text.startswith('="') and text.endswith('"'):
        return text.removeprefix('="').removesuffix('"')
    return text.removeprefix("'") if MARKED_AS_TEXT.match(text) else text


def _without_placeholders(cells: Cells) -> Cells:
    return {
        column: "" if column not in NEVER_PLACEHOLDERS and PLACEHOLDER.fullmatch(text) else text
        for column, text in cells.items()
    }


def _with_whole_name(cells: Cells) -> Cells:
    """The row with any first and last name joined to "name". Beside one of them, "name" may hold only the other."""
    first = cells.pop("first name", None)
    last = cells.pop("last name", None)
    if first is None and last is None:
        return cells
    name = cells.get("name", "")
    parts = [first if first and first not in name else "", name, last if last and last not in name else ""]
    if HAN.fullmatch("".join(parts)):  # the family name comes first, with no space
        return cells | {"name": "".join(reversed(parts))}
    return cells | {"name": " ".join(filter(None, parts))}
