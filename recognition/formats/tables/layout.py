"""The one table reader. A file is a `SampleTable`, as text or as Parquet; its `Layout` says which column is which."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Protocol, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recognition.formats.labels import tidy_label
from recognition.formats.limits import check_samples
from recognition.formats.options import ReadOptions
from recognition.formats.signal import Piece, Signal
from recognition.formats.tables.cells import BadCell, as_text, check_no_thousands_marks, numbers, words
from recognition.formats.tables.columns import (
    LABEL,
    PERSON,
    Acceleration,
    Axes,
    chosen_columns,
    find_axes,
    find_named,
    units_in,
)
from recognition.formats.tables.times import TimeColumn, find_time, time_column
from recognition.signal.recording import MG_PER_UNIT

Columns = dict[int, pa.Array]  # some rows of a table, by column index
Batch = Callable[[], Columns]  # the work of parsing them, left for a thread to do
Result = TypeVar("Result")

THREADS = 2
PAPER_RATE_HZ = 25


class SampleTable(Protocol):
    names: list[str]  # tidied; empty where a column has none
    first_rows: list[pa.Array]  # an array per column, from which to judge what it holds

    def batches(self, columns: list[int], decimals: list[int]) -> Iterator[Batch]:
        """All rows of `columns`. `decimals` are those among them that may come ready as floats."""


@dataclass(frozen=True)
class Layout:
    format: str
    axes: Axes
    units: tuple[float, ...]
    time: TimeColumn | None = None
    gravity: Axes | None = None  # to be added to the axes
    label: int | None = None
    person: int | None = None
    rate_hz: float | None = None


def find_layout(format: str, table: SampleTable, options: ReadOptions) -> Layout:
    """The layout of a table from the columns that the user names, and from the header for the rest."""
    chosen = chosen_columns(table.names, options.columns) if options.columns else {}
    if chosen:
        acceleration = Acceleration((chosen["x"], chosen["y"], chosen["z"]), units_in(table.names[chosen["x"]]))
    else:
        acceleration = find_axes(table.names)
    taken = {*acceleration.axes, *chosen.values()}
    free_names = ["" if index in taken else name for index, name in enumerate(table.names)]

    time: TimeColumn | None
    if "time" in chosen:
        index = chosen["time"]
        time = time_column(index, table.names[index], table.first_rows[index], options)
    else:
        time = find_time(free_names, table.first_rows, options)
    layout = Layout(
        format,
        acceleration.axes,
        acceleration.units,
        time,
        acceleration.gravity,
        label=chosen.get("label", find_named(free_names, LABEL)),
        person=chosen.get("person", find_named(free_names, PERSON)),
    )
    if time or options.rate_hz or layout.label is None:
        return layout
    # The paper's dataset has no times. Its name for sweeping with a big broom gives it away.
    is_the_papers = "bweep" in map(tidy_label, words(table.first_rows[layout.label]).words)
    return replace(layout, rate_hz=PAPER_RATE_HZ) if is_the_papers else layout


def read_table(table: SampleTable, layout: Layout, options: ReadOptions) -> Signal:
    time = layout.time
    decimals = [*layout.axes, *(layout.gravity or ())]
    used = {*decimals, *(time.columns if time else ()), layout.label, layout.person}
    batches = table.batches(sorted(index for index in used if index is not None), decimals)
    return Signal(
        layout.format,
        _pieces(batches, layout),
        clock=time.clock if time else "none",
        units=(MG_PER_UNIT[options.unit],) if options.unit else layout.units,
        rate_hz=layout.rate_hz or (None if time else options.rate_hz),
    )


def _pieces(batches: Iterator[Batch], layout: Layout) -> Iterator[Piece]:
    rows = 0
    try:
        for count, piece in _in_threads(partial(_to_piece, batch, layout) for batch in batches):
            rows += count
            check_samples(rows)
            yield piece
    except BadCell as bad:
        raise bad.in_file(rows_before=rows) from None


def _in_threads(calls: Iterator[Callable[[], Result]]) -> Iterator[Result]:
    """The results in order, with only a few in memory at a time. A small file starts no thread."""
    first_calls = list(islice(calls, THREADS + 1))
    if len(first_calls) <= THREADS:
        yield from (call() for call in first_calls)
        return
    with ThreadPoolExecutor(THREADS) as pool:
        running = deque(pool.submit(call) for call in first_calls)
        for call in calls:
            running.append(pool.submit(call))
            yield running.popleft().result()
        yield from (future.result() for future in running)


def _to_piece(batch: Batch, layout: Layout) -> tuple[int, Piece]:
    """How many rows the batch has, and a piece with those that count."""
    columns = batch()
    count = len(columns[layout.axes[0]])
    values = np.column_stack([numbers(columns[axis]) for axis in layout.axes])
    with np.errstate(all="ignore"):  # infinities are dropped later, as missing
        if layout.gravity:
            values += np.column_stack([numbers(columns[axis]) for axis in layout.gravity])
        check_no_thousands_marks(values)

    if np.isnan(values).any():
        # Where the row number is the time, a missing sample keeps its place, but an empty row has none.
        dropped = np.isnan(values).any(axis=1) if layout.time else _empty_rows(columns, layout.axes)
        values = values[~dropped]
        columns = {index: column.filter(~dropped) for index, column in columns.items()}
    if not len(values):
        return count, Piece(np.empty(0, np.int64), values)

    return count, Piece(
        times=layout.time.parse(*(columns[index] for index in layout.time.columns)) if layout.time else None,
        values=values,
        labels=None if layout.label is None else words(columns[layout.label]),
        people=None if layout.person is None else words(columns[layout.person]),
    )


def _empty_rows(columns: Columns, axes: Axes) -> NDArray[np.bool_]:
    blanks = [pc.equal(as_text(columns[axis]), "").fill_null(True).to_numpy(zero_copy_only=False) for axis in axes]
    return np.asarray(np.all(blanks, axis=0))
