"""A CSV or xlsx file as grids of text."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from itertools import islice
from typing import Any
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from django.utils.translation import gettext as _
from python_calamine import CalamineWorkbook

from core.errors import Refusal

MAX_BYTES, MAX_UNPACKED_BYTES = 5_000_000, 30_000_000
MAX_LINES, MAX_CELLS = 100_000, 3_000_000
CELL = re.compile(rb"<(?:\w+:)?c\s([^<>]*[^/<>])>")
Grid = list[list[str]]


def read_grids(data: bytes) -> Iterator[tuple[str, Grid]]:
    """Each visible sheet by name or, for text, each way to split it."""
    if len(data) > MAX_BYTES:
        raise Refusal(_("The file is larger than the limit of 5 MB."))
    if data.startswith(b"PK\3\4"):
        yield from _workbook(data)
        return
    try:
        text = data.decode("utf-8-sig")
        for separator in ",;\t|":
            rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
            if len(grid := list(islice(rows, MAX_LINES + 1))) > MAX_LINES:
                raise Refusal(_("The file has too many lines."))
            yield "", grid
    except (UnicodeDecodeError, csv.Error):
        raise Refusal(_("The file is neither xlsx nor UTF-8 text. Save it as xlsx, or as CSV UTF-8.")) from None


def _workbook(data: bytes) -> list[tuple[str, Grid]]:
    try:
        archive = ZipFile(io.BytesIO(data))
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Refusal(_("The workbook unpacks to more than the limit of 30 MB."))
        links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        paths = {link.get("Id"): "xl/" + link.attrib["Target"].lstrip("/").removeprefix("xl/") for link in links}
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        widths, grids = _zero_formats(archive), []
        for sheet in fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
            if sheet.get("state", "visible") == "visible":
                [link_id] = [value for key, value in sheet.items() if key.endswith("}id")]
                padded = _padded_cells(archive.read(paths[link_id]), widths)
                cells = book.get_sheet_by_name(sheet.attrib["name"], load_merged_cells=True)
                rows: Any = cells.to_python(False, preserve_errors=True)
                grid = [
                    [_text(cell, padded.get((y, x), 0)) for x, cell in enumerate(row)] for y, row in enumerate(rows)
                ]
                _fill_down(grid, cells.merged_cell_ranges)
                grids.append((sheet.attrib["name"], grid))
    except Refusal:
        raise
    except Exception as error:  # zip, zlib, XML and calamine each have errors of their own
        raise Refusal(_("The workbook cannot be read. Save it again as xlsx.")) from error
    return grids


def _fill_down(grid: Grid, merged: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A cell merged over several rows, such as a crew's name, holds for each."""
    if sum(len(range(top, min(bottom, len(grid)))) for (top, _left), (bottom, _right) in merged) > MAX_CELLS:
        raise ValueError("merged cells overlap")
    for (top, left), (bottom, _right) in merged:
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]


def _zero_formats(archive: ZipFile) -> dict[int, int]:
    """The digits shown by each cell style with a format such as 0000, which calamine does not apply."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = fromstring(archive.read("xl/styles.xml"))
    codes = {code.get("numFmtId"): code.get("formatCode", "") for code in styles.iterfind("{*}numFmts/*")}
    used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/*"))
    return {number: len(code) for number, code in enumerate(used) if re.fullmatch("0{2,40}", code)}


def _padded_cells(sheet: bytes, widths: dict[int, int]) -> dict[tuple[int, int], int]:
    """It also refuses a stray cell far away, since calamine would fill all the space up to it."""
    padded, height, width = {}, 0, 0
    for attributes in CELL.findall(sheet):
        if place := re.search(rb"""\br=["']([A-Za-z]+)(\d+)""", attributes):
            row, column = int(place[2]), 0
            for letter in place[1].upper():
                column = column * 26 + letter - 64
            height, width = max(height, row), max(width, column)
            if widths and (style := re.search(rb"""\bs=["'](\d+)""", attributes)):
                padded[row - 1, column - 1] = widths.get(int(style[1]), 0)
    if height * width > MAX_CELLS:
        raise Refusal(_("A sheet is too large. Delete any stray cells far below or beside the table."))
    return padded


def _text(cell: object, digits: int) -> str:
    match cell:
        case float() | int() if float(cell).is_integer() and abs(cell) < 1e15:
            return f"{int(cell):0{digits}}"
        case datetime() if cell.year < 1901:  # how Excel keeps 24:00
            return f"{cell:%H:%M}"
        case datetime():
            return (cell + timedelta(seconds=0.5)).isoformat(" ", "seconds")
        case time():
            return _text(timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second), 0)
        case timedelta():
            return "{:02}:{:02}".format(*divmod(round(cell.total_seconds() / 60), 60))
    return str(getattr(cell, "value", cell))
