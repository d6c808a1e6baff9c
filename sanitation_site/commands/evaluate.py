import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sanitation_site.commands._models import model_option, read_model
from sanitation_site.commands._progress import progress_bar
from sanitation_site.commands._reading import reading_options
from sanitation_site.commands._scores import as_page, as_plain_text

if TYPE_CHECKING:
    from recognition.formats import ReadOptions


@click.command()
@click.argument("dataset", type=click.Path(exists=True, path_type=Path))
@model_option
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Also write a report with plots.")
@reading_options
def command(dataset: Path, model_file: Path, as_json: bool, html: Path | None, options: "ReadOptions") -> None:
    """Score a model on labelled recordings.

    DATASET is one labelled file, or a folder with one file per person.
    """
    from recognition.evaluation.scoring import evaluate
    from recognition.learning.datasets import load_dataset

    model = read_model(model_file)
    with progress_bar("Scoring") as progress:
        scores = evaluate(load_dataset(dataset, options), model, progress)
    if html:
        html.write_text(as_page(scores, f"{model_file.name} on {dataset}"), encoding="utf-8")
    click.echo(json.dumps(scores, indent=2) if as_json else as_plain_text(scores))
