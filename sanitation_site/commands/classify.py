import csv
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from core.errors import Refusal
from core.spreadsheet import as_text
from sanitation_site.commands._models import model_option, read_model
from sanitation_site.commands._progress import progress_bar
from sanitation_site.commands._reading import reading_options

if TYPE_CHECKING:
    from recognition.formats import ReadOptions


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False))
@model_option
@reading_options
def command(files: tuple[str, ...], model_file: Path, options: "ReadOptions") -> None:
    """Write the bouts of recordings as CSV.

    The activity is the best guess however unsure, or not_worn. Gaps have no row.
    """
    from recognition.bouts import STATE_NAMES
    from recognition.formats import read_file
    from recognition.pipeline import recognise

    model = read_model(model_file)
    names = STATE_NAMES | dict(enumerate(model.labels))
    rows = []
    with progress_bar("Classifying") as progress:
        for done, file in enumerate(files, 1):
            try:
                reading = read_file(Path(file), options)
                recording = reading.in_utc()
            except Refusal as refusal:
                raise Refusal(f"{file}: {refusal}") from None
            for bout in recognise(recording, model):
                start, end = (datetime.fromtimestamp(time, reading.zone).isoformat() for time in (bout.start, bout.end))
                rows.append([as_text(file), start, end, as_text(names[bout.activity]), f"{bout.confidence:.3f}"])
            progress(done / len(files))
    csv.writer(sys.stdout, lineterminator="\n").writerows([["file", "start", "end", "activity", "confidence"], *rows])
