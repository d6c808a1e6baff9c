"""A CSV or xlsx file as grids of text."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from itertools import islice
from typing import Any, NamedTuple
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from django.utils.translation import gettext as _
from python_calamine import CalamineWorkbook

from core.errors import Refusal
from core.text import decode_text

MAX_BYTES = 5_000_000
MAX_UNPACKED_BYTES = 30_000_000
MAX_LINES = 100_000
MAX_CELLS = 3_000_000  # of all sheets together
MAX_SHEETS = 100
MAX_STYLE_TAGS = 500_000  # Excel's most styles need fewer. Each can take calamine 600 bytes
SEPARATORS = ",;\t|"
ZIP_SIGNATURE = b"PK\3\4"
XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"

# In a sheet's XML: the attributes of a cell that has content, and among them its address and its style.
CELL = re.compile(rb"<(?:\w+:)?c\s([^<>]*[^/<>])>")
ADDRESS = re.compile(rb"""\br=["'](?P<letters>[A-Za-z]{1,3})(?P<row>\d+)""")
STYLE = re.compile(rb"""\bs=["'](\d+)""")
CELL_WITHOUT_ADDRESS = re.compile(rb"<(?:\w+:)?c(?:>|\s(?![^<>]*\br=))")
CELL_END = re.compile(rb"</(?:\w+:)?c>")
ROW = re.compile(rb"<(?:\w+:)?row\b")
ROW_NUMBER = re.compile(rb"""\br=["'](\d+)""")
# A workbook keeps each text once, in a list. A cell of the type "s" holds its number in that list.
SHARED_TEXT = re.compile(rb"<(?:\w+:)?si\b")
USE_OF_TEXT = re.compile(rb"""t=["']s["'][^<>]{0,200}>\s*<[^<>]+>(\d+)""")

Grid = list[list[str]]
CellAddress = tuple[int, int]  # row and column, from 0


class ImportedSheet(NamedTuple):
    name: str  # empty for text
    grid: Grid
    code_page: str = ""  # in which text that is not Unicode was read


class Survey(NamedTuple):
    """What a sheet's XML shows before it is read."""

    height: int
    width: int
    text_bytes: int  # of shared texts, once each cell has its copy
    digits: dict[CellAddress, int]  # how many a cell shows at least


def read_sheets(data: bytes) -> Iterator[ImportedSheet]:
    """Each visible sheet or, for text, each way to split it."""
    if len(data) > MAX_BYTES:
        raise Refusal(_("The file is larger than the limit of %(limit)d MB.") % {"limit": MAX_BYTES // 10**6})
    if data.startswith(XLS_SIGNATURE):
        raise Refusal(_("This is an old xls workbook, or one with a password. Save it as xlsx, without one."))
    if data.startswith(ZIP_SIGNATURE):
        yield from _read_workbook(data)
        return
    try:
        text, code_page = decode_text(data)
    except Refusal:
        message = _("The file is not text in a known encoding. Save it as xlsx, or as CSV UTF-8.")
        raise Refusal(message) from None
    for separator in SEPARATORS:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        try:
            grid = list(islice(rows, MAX_LINES + 1))
        except csv.Error:
            raise Refusal(
                _("The file is neither xlsx nor CSV, or has a quotation mark that is never closed.")
            ) from None
        if len(grid) > MAX_LINES:
            message = _("The file has more lines than the limit of %(limit)s, empty ones included.")
            raise Refusal(message % {"limit": f"{MAX_LINES:,}"})
        yield ImportedSheet("", grid, code_page)


def _read_workbook(data: bytes) -> list[ImportedSheet]:
    try:
        archive = ZipFile(io.BytesIO(data))
        _refuse_unpacked(sum(member.file_size for member in archive.infolist()))
        names = _visible_sheets(archive)
        styles = _optional_part(archive, "xl/styles.xml")
        if len(names) > MAX_SHEETS or styles.count(b"<") > MAX_STYLE_TAGS:
            message = _("The workbook has over %(limit)d sheets, or too many styles. Copy the table into a new one.")
            raise Refusal(message % {"limit": MAX_SHEETS})
        digits_by_style = _zero_formats(styles)
        text_sizes = list(map(len, SHARED_TEXT.split(_optional_part(archive, "xl/sharedStrings.xml"))[1:]))
        surveys = {name: _survey(archive.read(path), digits_by_style, text_sizes) for path, name in names.items()}
        _refuse_too_large(list(surveys.values()))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [ImportedSheet(name, _read_sheet(book, name, survey.digits)) for name, survey in surveys.items()]
    except Refusal:
        raise
    except Exception as error:  # zip, zlib, XML and calamine each have errors of their own
        raise Refusal(_("The workbook cannot be read. Save it again as xlsx.")) from error


def _optional_part(archive: ZipFile, path: str) -> bytes:
    return archive.read(path) if path in archive.namelist() else b""


def _visible_sheets(archive: ZipFile) -> dict[str, str]:
    """Each one's name, by its path in the archive."""
    names = {}
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.attrib["Target"] for link in links}
    for sheet in fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        if sheet.get("state", "visible") == "visible":
            [link_id] = [value for key, value in sheet.items() if key.endswith("}id")]
            path = "xl/" + targets[link_id].lstrip("/").removeprefix("xl/")
            names[path] = sheet.attrib["name"]
    return names


def _read_sheet(book: CalamineWorkbook, name: str, digits: dict[CellAddress, int]) -> Grid:
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    rows: Any = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = [[_text(cell, digits.get((y, x), 0)) for x, cell in enumerate(row)] for y, row in enumerate(rows)]
    _fill_down(grid, sheet.merged_cell_ranges)
    return grid


def _fill_down(grid: Grid, merged: list[tuple[CellAddress, CellAddress]]) -> None:
    """A cell merged over several rows, such as a crew's name, holds for each."""
    heights = (len(range(top, min(bottom, len(grid)))) for (top, _left), (bottom, _right) in merged)
    if sum(heights) > MAX_CELLS:
        raise ValueError("merged cells overlap")
    for (top, left), (bottom, _right) in merged:
        column = slice(left, left + 1)  # a slice, since an empty cell may lie outside the grid
        for row in grid[top + 1 : bottom + 1]:
            row[column] = grid[top][column]


def _zero_formats(styles_xml: bytes) -> dict[int, int]:
    """The digits shown by each cell style with a format such as 0000, which calamine does not apply."""
    if not styles_xml:
        return {}
    styles = fromstring(styles_xml)
    codes = {code.get("numFmtId"): code.get("formatCode", "") for code in styles.iterfind("{*}numFmts/*")}
    used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/*"))
    return {number: len(code) for number, code in enumerate(used) if re.fullmatch("0{2,40}", code)}


def _survey(sheet: bytes, digits_by_style: dict[int, int], text_sizes: list[int]) -> Survey:
    digits = {}
    height = width = 0
    for attributes in CELL.findall(sheet):
        if address := ADDRESS.search(attributes):
            row = int(address["row"])
            column = _column_number(address["letters"])
            height = max(height, row)
            width = max(width, column)
            if digits_by_style and (style := STYLE.search(attributes)):
                digits[row - 1, column - 1] = digits_by_style.get(int(style[1]), 0)
    if CELL_WITHOUT_ADDRESS.search(sheet):  # it follows the cell before it, in a row that may state its number
        rows = ROW.split(sheet)
        height = max([height, *map(int, ROW_NUMBER.findall(sheet)), len(rows)])
        width += max(len(CELL_END.findall(row)) for row in rows)
    text_bytes = sum(text_sizes[int(number)] for number in USE_OF_TEXT.findall(sheet))
    return Survey(height, width, text_bytes, digits)


def _refuse_too_large(surveys: list[Survey]) -> None:
    """Calamine would fill all the space up to a stray cell, and copy a shared text into each cell that uses it."""
    cells = sum(survey.height * survey.width for survey in surveys)
    if cells > MAX_CELLS or any(survey.height > MAX_LINES for survey in surveys):
        raise Refusal(_("A sheet is too large. Delete any stray cells far below or beside the table."))
    _refuse_unpacked(sum(survey.text_bytes for survey in surveys))


def _refuse_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        message = _("The workbook unpacks to more than the limit of %(limit)d MB.")
        raise Refusal(message % {"limit": MAX_UNPACKED_BYTES // 10**6})


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters.upper():
        number = number * 26 + letter - ord("A") + 1
    return number


def _text(cell: object, digits: int) -> str:
    """The cell as a spreadsheet shows it, but with dates and times in ISO form."""
    match cell:
        case float() | int() if float(cell).is_integer() and abs(cell) < 1e15:  # Excel keeps 15 digits
            return f"{int(cell):0{digits}}"
        case datetime() if cell.year < 1901:  # how Excel keeps 24:00
            return f"{cell:%H:%M}"
        case datetime():
            to_nearest_second = cell + timedelta(seconds=0.5)
            return to_nearest_second.isoformat(" ", "seconds")
        case time():
            return _text(timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second), 0)
        case timedelta():
            hours, minutes = divmod(round(cell.total_seconds() / 60), 60)
            return f"{hours:02}:{minutes:02}"
    return str(getattr(cell, "value", cell))  # an error, such as #N/A, has a value
