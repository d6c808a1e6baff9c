"""The --model option."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from recognition.model import Model

model_option = click.option(
    "--model",
    "model_file",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file made by `broomline train`.",
)


def read_model(path: Path) -> "Model":
    """Load a model file, and warn if it is of simulated data."""
    from recognition.model import LARGEST_BYTES, load_model

    with path.open("rb") as file:
        model = load_model(file.read(LARGEST_BYTES + 1))
    if model.simulated:
        click.echo("This model was trained on simulated data: its answers say nothing about real work.", err=True)
    return model
