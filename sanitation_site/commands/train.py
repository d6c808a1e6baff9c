from pathlib import Path
from typing import TYPE_CHECKING

import click

from core.errors import Refusal
from sanitation_site.commands._progress import progress_bar
from sanitation_site.commands._reading import reading_options
from sanitation_site.commands._tables import headline

if TYPE_CHECKING:
    from recognition.formats import ReadOptions


@click.command()
@click.argument("dataset", type=click.Path(exists=True, path_type=Path))
@click.option("--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The model file.")
@click.option("--recipe", type=click.Choice(["default", "paper"]), default="default", show_default=True)
@reading_options
def command(dataset: Path, output: Path, recipe: str, options: "ReadOptions") -> None:
    """Train a model on labelled recordings.

    DATASET is one labelled file, or a folder with one file per person.
    """
    from recognition.learning.datasets import load_dataset
    from recognition.learning.training import train

    if not output.parent.is_dir():
        raise Refusal(f"There is no folder {output.parent} to write the model in.")
    if dataset.resolve() in (output.resolve(), output.resolve().parent):
        raise Refusal("The model would overwrite the dataset, or be read as part of it: give another --output.")
    with progress_bar("Training") as progress:
        model = train(load_dataset(dataset, options), recipe, progress)
    output.write_bytes(model.to_bytes())
    click.echo(f"Wrote {output}, which knows {', '.join(model.labels)}.")
    if model.scores:
        click.echo("\n".join(["On the parts of the dataset that were held out in turn:", *headline(model.scores)]))
