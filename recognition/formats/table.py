"""The one table reader. A format is a `Layout`; a file is a `Table`, as text or as Parquet."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from core.errors import Refusal
from recognition.formats.cells import BadCell, as_text, check_no_thousands_marks, numbers, words
from recognition.formats.columns import LABEL, PERSON, Axes, find_axes, find_named
from recognition.formats.labels import tidy_label
from recognition.formats.limits import check_samples
from recognition.formats.options import ReadOptions
from recognition.formats.signal import Piece, Signal
from recognition.formats.times import TimeColumn, find_time
from recognition.signal.recording import MG_PER_UNIT

Batch = Callable[[], dict[int, pa.Array]]  # the work of parsing, left for a thread to do
THREADS = 2
PAPER_RATE_HZ = 25


class Table(Protocol):
    names: list[str]
    first_rows: list[pa.Array]

    def batches(self, columns: list[int], decimals: list[int]) -> Iterator[Batch]:
        """`decimals` are those of the columns that may come ready as floats."""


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


def named_layout(format: str, table: Table, options: ReadOptions) -> Layout:
    names = table.names
    axes, units = find_axes(names)
    time = find_time(["" if i in axes else name for i, name in enumerate(names)], table.first_rows, options)
    layout = Layout(format, axes, units, time, label=find_named(names, LABEL), person=find_named(names, PERSON))
    if time or options.rate_hz or layout.label is None:
        return layout
    # The paper's dataset has no times. Its name for sweeping with a big broom gives it away.
    is_papers = "bweep" in map(tidy_label, words(table.first_rows[layout.label]).words)
    return replace(layout, rate_hz=PAPER_RATE_HZ) if is_papers else layout


def read_table(table: Table, layout: Layout, options: ReadOptions) -> Signal:
    time = layout.time
    decimals = [*layout.axes, *(layout.gravity or ())]
    used = {*decimals, *(time.columns if time else ()), layout.label, layout.person}
    batches = table.batches(sorted(index for index in used if index is not None), decimals)
    units = (MG_PER_UNIT[options.unit],) if options.unit else layout.units
    rate_hz = layout.rate_hz or (None if time else options.rate_hz)
    return Signal(layout.format, pieces(batches, layout), time.clock if time else "none", units, rate_hz)


def pieces(batches: Iterable[Batch], layout: Layout) -> Iterator[Piece]:
    rows = 0
    try:
        for count, piece in in_threads(partial(to_piece, batch, layout) for batch in batches):
            rows += count
            check_samples(rows)
            yield piece
    except BadCell as bad:
        raise Refusal(f"Data row {rows + bad.row + 1}: {bad}") from None


def in_threads(jobs: Iterator[Callable[[], tuple[int, Piece]]]) -> Iterator[tuple[int, Piece]]:
    """Results in order, with only a few in memory at a time. A small file starts no thread."""
    first = list(islice(jobs, 3))
    if len(first) < 3:
        yield from (job() for job in first)
        return
    with ThreadPoolExecutor(THREADS) as pool:
        running = deque(pool.submit(job) for job in first)
        for job in jobs:
            running.append(pool.submit(job))
            yield running.popleft().result()
        yield from (future.result() for future in running)


def to_piece(batch: Batch, layout: Layout) -> tuple[int, Piece]:
    columns = batch()
    count = len(columns[layout.axes[0]])
    values = np.column_stack([numbers(columns[axis]) for axis in layout.axes])
    with np.errstate(all="ignore"):  # infinities are dropped later, as missing
        if layout.gravity:
            values += np.column_stack([numbers(columns[axis]) for axis in layout.gravity])
        check_no_thousands_marks(values)
    if np.isnan(values).any():
        # Where the row number is the time, a missing sample keeps its place, but an empty row has none.
        keep = ~np.isnan(values).any(axis=1) if layout.time else ~is_empty([columns[axis] for axis in layout.axes])
        values, columns = values[keep], {index: column.filter(keep) for index, column in columns.items()}
    if not len(values):
        return count, Piece(np.empty(0, np.int64), values)
    times = layout.time.parse(*(columns[index] for index in layout.time.columns)) if layout.time else None
    labels, people = (None if index is None else words(columns[index]) for index in (layout.label, layout.person))
    return count, Piece(times, values, labels, people)


def is_empty(columns: list[pa.Array]) -> NDArray[np.bool_]:
    blanks = [pc.equal(as_text(column), "").fill_null(True).to_numpy(zero_copy_only=False) for column in columns]
    return np.asarray(np.all(blanks, axis=0))
