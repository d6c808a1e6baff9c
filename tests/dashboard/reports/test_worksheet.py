import io
import zipfile
from datetime import date

import xlsxwriter

from dashboard.reports.worksheet import NumbersWorksheet


def sheet_xml(worksheet_class):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Totals", worksheet_class)
        cells = [0, 3, 1 / 86400, 1234.56789, "<&>", date(2026, 6, 1)]
        sheet.write_row(0, 0, cells)
        sheet.write_row(1, 25, cells, book.add_format({"num_format": "[h]:mm:ss"}))
    return zipfile.ZipFile(file).read("xl/worksheets/sheet1.xml")


def test_it_writes_what_xlsxwriter_itself_would():
    assert sheet_xml(NumbersWorksheet) == sheet_xml(None)
