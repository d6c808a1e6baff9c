"""Finds the table in a file: its header, and the rows below."""

import unicodedata
from typing import NamedTuple

from django.utils.translation import gettext as _

from core.errors import Refusal
from fleet.imports.columns import KINDS, simplified, titles_of
from fleet.imports.sheets import Grid, read_grids

MAX_ROWS, HEADER_WITHIN = 10_000, 30
Row = dict[str, str]
INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"))


class Table(NamedTuple):
    kind: str
    columns: list[str]
    rows: list[tuple[int, Row]]  # with the numbers that a spreadsheet shows
    unread: list[str]  # other columns and sheets


def read_table(data: bytes, kind: str) -> Table:
    titles, required = titles_of(KINDS[kind]), KINDS[kind].required
    grids = list(read_grids(data))
    best: tuple[int, str, Grid, int] | None = None
    for sheet, grid in grids:
        for line, cells in enumerate(grid[:HEADER_WITHIN]):
            found = {titles.get(simplified(cell)) for cell in cells[:200]} - {None}
            if found.issuperset(required) and (not best or len(found) > best[0]):
                best = len(found), sheet, grid, line
    if not best:
        raise Refusal(_("No header row names these columns: %(names)s.") % {"names": ", ".join(required)})
    _count, sheet, grid, line = best
    table = _below_header(grid, line, kind)
    table.unread.extend(name for name, other in grids if name != sheet and other)
    return table


def _below_header(grid: Grid, line: int, kind: str) -> Table:
    titles, header = titles_of(KINDS[kind]), [_tidy(cell) for cell in grid[line]]
    places: dict[str, int] = {}
    for place, title in enumerate(header):
        if (name := titles.get(simplified(title))) and places.setdefault(name, place) != place:
            both = {"one": header[places[name]], "other": title}
            raise Refusal(_("The columns “%(one)s” and “%(other)s” mean the same. Remove one.") % both)
    rows, repeated = [], {name: header[place] for name, place in places.items()}
    for number, cells in enumerate(grid[line + 1 :], line + 2):
        if "".join(cells[len(header) :]).strip():
            raise Refusal(_("Row %(row)d has more cells than the header has columns.") % {"row": number})
        if any("\n" in cell and cell.count(",") + cell.count(";") >= len(header) > 1 for cell in _used(cells, places)):
            raise Refusal(_("Row %(row)d seems to have a quotation mark that is never closed.") % {"row": number})
        row = {name: _tidy(cells[place]) if place < len(cells) else "" for name, place in places.items()}
        if any(row.values()) and row != repeated:
            rows.append((number, row))
    if not 0 < len(rows) <= MAX_ROWS:
        raise Refusal(_("The table must have between 1 and %(limit)d rows.") % {"limit": MAX_ROWS})
    unread = [title[:100] for place, title in enumerate(header[:200]) if title and place not in places.values()]
    return Table(kind, list(places), rows, unread)


def _tidy(cell: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", cell).translate(INVISIBLE).split())
    # Two ways in which people keep a spreadsheet from dropping zeros.
    if text.startswith('="') and text.endswith('"'):
        return text[2:-1]
    return text[1:] if text[:1] == "'" and text[1:2].isdigit() else text


def _used(cells: list[str], places: dict[str, int]) -> list[str]:
    return [cells[place] for place in places.values() if place < len(cells)]
