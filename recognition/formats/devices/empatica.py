"""The Empatica E4's `ACC.csv`: a row with the start and a row with the rate, each three times over, then samples."""

from dataclasses import replace

from core.errors import Refusal
from recognition.formats.options import ReadOptions, checked_rate
from recognition.formats.signal import NO_SAMPLES, G, Signal
from recognition.formats.tables.cells import number
from recognition.formats.tables.layout import Layout, read_table
from recognition.formats.tables.text import TextTable
from recognition.signal.recording import MICROS

COUNTS_PER_G = 64


def is_start_row(cells: list[str]) -> bool:
    """Whether the cells are the same number of seconds since 1970, three times."""
    return len(cells) == 3 and 1e8 < number(cells[0]) == number(cells[1]) == number(cells[2]) < 1e10


def read_csv(table: TextTable, options: ReadOptions) -> Signal:
    start = round(number(next(filter(None, table.first_cells))) * MICROS)
    from_rate = table.after_first_row()
    samples = from_rate.after_first_row()
    if samples.width < 3:
        raise Refusal(NO_SAMPLES)
    rate_hz = checked_rate(number(from_rate.first_cells[0]))
    layout = Layout("empatica-e4", (0, 1, 2), (G / COUNTS_PER_G,), rate_hz=rate_hz)
    return replace(read_table(samples, layout, options), clock="utc", start=start)
