import csv
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from core.errors import naming_file
from core.spreadsheet import as_text
from sanitation_site.commands._models import model_option, read_model
from sanitation_site.commands._progress import progress_bar
from sanitation_site.commands._reading import reading_options

if TYPE_CHECKING:
    from recognition.formats import Reading, ReadOptions
    from recognition.model import Model

BOUT_COLUMNS = ["file", "start", "end", "activity", "confidence"]
TOTAL_COLUMNS = ["file", "activity", "seconds", "low", "high"]


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False))
@model_option
@click.option("--totals", is_flag=True, help="Write each activity's total time and its range, instead of bouts.")
@reading_options
def command(files: tuple[str, ...], model_file: Path, totals: bool, options: "ReadOptions") -> None:
    """Write the bouts of recordings as CSV.

    The activity is the best guess however unsure, or not_worn. Gaps have no row.

    With --totals, seconds is the time that is surely of each activity, and unsure time has its own row. For work like
    that which was labelled, the true total lies between low and high nine times in ten. A note on standard error says
    if the ranges are rough or missing.
    """
    from recognition.formats.files import read_file

    model = read_model(model_file)
    rows_of = _total_rows if totals else _bout_rows
    rows: list[list[object]] = [[*(TOTAL_COLUMNS if totals else BOUT_COLUMNS)]]
    with progress_bar("Classifying") as progress:
        for done, file in enumerate(files, 1):
            with naming_file(file):
                rows += [[as_text(file), *row] for row in rows_of(read_file(Path(file), options), model)]
            progress(done / len(files))
    csv.writer(sys.stdout, lineterminator="\n").writerows(rows)
    if totals:
        _explain_ranges(model)


def _bout_rows(reading: "Reading", model: "Model") -> Iterator[list[object]]:
    from recognition.bouts import STATE_NAMES
    from recognition.pipeline import recognise

    names = STATE_NAMES | dict(enumerate(model.labels))
    for bout in recognise(reading.in_utc(), model):
        start, end = (datetime.fromtimestamp(time, reading.zone).isoformat() for time in (bout.start, bout.end))
        yield [start, end, as_text(names[bout.activity]), f"{bout.confidence:.3f}"]


def _total_rows(reading: "Reading", model: "Model") -> Iterator[list[object]]:
    """Totals print no time, so a file needs no date or zone."""
    import numpy as np

    from recognition.bouts import NOT_WORN, STATE_NAMES, UNSURE, blank_seconds
    from recognition.pipeline import recognise_seconds
    from recognition.ranges import total_ranges

    seconds = np.concatenate([blank_seconds(0), *(each for _, each in recognise_seconds(reading.recording, model))])
    codes = {label: code for code, label in enumerate(model.labels)}
    ranges = total_ranges(seconds, model.range_fit, codes) if model.range_fit else {}
    shown = np.where(seconds["unsure"], UNSURE, seconds["activity"])
    for code, name in [*enumerate(model.labels), *((state, STATE_NAMES[state]) for state in (UNSURE, NOT_WORN))]:
        yield [as_text(name), np.count_nonzero(shown == code), *ranges.get(code, ("", ""))]


def _explain_ranges(model: "Model") -> None:
    from recognition.ranges import FEWEST_PEOPLE, is_rough

    if not model.range_fit:
        click.echo(
            f"There are no ranges: train the model again, on {FEWEST_PEOPLE} or more named people.",
            err=True,
        )
    elif is_rough(model.range_fit):
        click.echo(f"The ranges are rough: only {model.range_fit['people']} people were checked.", err=True)
