"""What the CSV and xlsx files share. Above all, people's text stays text in them."""

from typing import Any

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    risky = cell.lstrip().startswith(FORMULA_STARTS) or cell.startswith(("\t", "\r", "\n"))
    return f"'{cell}" if risky else cell


def write_text(sheet: Any, row: int, column: int, text: str, look: Any = None) -> None:
    """Put text into a cell of an XlsxWriter sheet, never as a formula or a link."""
    if text.startswith("<r>"):  # XlsxWriter would take the rest for its own markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *filter(None, [look]))
    else:
        sheet.write_string(row, column, text, look)


def keep_header_in_view(sheet: Any, header_row: int) -> None:
    """On screen and on every printed page, which takes the sheet's whole width."""
    sheet.freeze_panes(header_row + 1, 1)
    sheet.repeat_rows(header_row)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
