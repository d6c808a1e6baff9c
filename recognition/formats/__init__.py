"""Recording files, recognised by content."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from recognition.errors import Refusal
from recognition.formats.gravity import check_gravity
from recognition.formats.options import DEFAULTS, ReadOptions
from recognition.formats.reading import Reading
from recognition.recording import MICROS, Label, Recording, to_mg

__all__ = ["ReadOptions", "Reading", "check_gravity", "read_bytes", "read_file"]


def read_file(path: Path, options: ReadOptions = DEFAULTS) -> Reading:
    return read_bytes(path.read_bytes(), options)


def read_bytes(data: bytes, options: ReadOptions = DEFAULTS) -> Reading:
    name = "parquet" if data.startswith(b"PAR1") else "csv"
    try:
        table = (parquet.read_table if name == "parquet" else csv.read_csv)(pa.BufferReader(data))
        table = table.sort_by("time")
        times = table["time"].cast(pa.timestamp("us", "UTC"), safe=False).cast(pa.int64()).to_numpy()
        mg = to_mg(np.column_stack([table[axis].to_numpy() for axis in "xyz"]), options.unit or "g")
    except (pa.ArrowException, KeyError) as error:
        raise Refusal("The file is not a table with the columns time, x, y and z.") from error
    step = float(np.median(np.diff(times)))
    labels = []
    if "label" in table.column_names:
        names = table["label"].fill_null("").to_numpy()
        edges = [0, *(np.flatnonzero(names[1:] != names[:-1]) + 1), len(names)]
        labels = [
            Label(int(times[a]), int(times[b - 1] + step), names[a])
            for a, b in zip(edges, edges[1:], strict=False)  # noqa: RUF007
            if names[a]
        ]
    return Reading(name, Recording(times, mg), labels, MICROS / step, "utc")
