"""ActiGraph's raw CSV export."""

import re
from dataclasses import replace

import pyarrow as pa

from core.errors import Refusal
from recognition.formats.columns import find_axes
from recognition.formats.dates import parse_dates
from recognition.formats.gather import NO_SAMPLES
from recognition.formats.limits import Source
from recognition.formats.options import ReadOptions, checked_rate
from recognition.formats.signal import G, Signal
from recognition.formats.table import Layout, read_table
from recognition.formats.text import TextTable
from recognition.formats.times import time_column


def read_actigraph_csv(source: Source, options: ReadOptions) -> Signal:
    head = source.head.decode(errors="replace")
    rate = re.search(r" at (\d{1,5}) Hz", head[:1000])
    if not rate or re.search(r"Epoch Period \(hh:mm:ss\) [0:]*[1-9]", head):
        raise Refusal("This ActiGraph file holds epoch counts, not acceleration: export the raw CSV, or use the .gt3x.")
    pattern = re.search(r"date format (.*?) at ", head[:1000])
    letters = "".join(dict.fromkeys(re.findall("[dmy]", pattern[1].lower()))) if pattern else ""
    order = letters if len(letters) == 3 else options.date_order

    table = TextTable(source)
    if not table.first_cells:
        raise Refusal(NO_SAMPLES)
    stamp = next((index for index, cell in enumerate(table.first_cells) if ":" in cell), None)
    if table.named:
        axes = find_axes(table.names)[0]
    elif sum(map(bool, table.first_cells)) == 3 + (stamp == 0):
        axes = (1, 2, 3) if stamp == 0 else (0, 1, 2)
    else:
        raise Refusal("This ActiGraph file has other columns than x, y and z: export it with column headers.")
    time = None if stamp is None else time_column(stamp, "", table.first_rows[stamp], options, order)
    layout = Layout("actigraph-raw-csv", axes, (G,), time, rate_hz=checked_rate(int(rate[1])))
    signal = replace(read_table(table, layout, options), fills_idle_sleep=True)
    return signal if time else replace(signal, clock="wall", start=header_start(head, order))


def header_start(head: str, order: str | None) -> int:
    date, time = re.search(r"Start Date ([\w./ -]+)", head), re.search(r"Start Time ([\d:]+)", head)
    if not date or not time:
        raise Refusal("This ActiGraph file's header lacks its Start Date or Start Time.")
    return int(parse_dates(pa.array([f"{date[1].strip()} {time[1]}"]), iso=False, zoned=False, order=order)[0])
