from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from core.errors import Refusal
from sanitation_site.commands._progress import progress_bar
from sanitation_site.commands._reading import reading_options
from sanitation_site.commands._scores import headline

if TYPE_CHECKING:
    from recognition.formats import ReadOptions
    from recognition.signal.recording import LabelledRecording


@click.command()
@click.argument("dataset", type=click.Path(exists=True, path_type=Path))
@click.option("--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The model file.")
@click.option("--recipe", type=click.Choice(["default", "paper"]), default="default", show_default=True)
@click.option(
    "--unlabelled",
    metavar="FOLDER",
    type=click.Path(exists=True, path_type=Path),
    help="Also learn from these recordings without labels, one file per person.",
)
@reading_options
def command(dataset: Path, output: Path, recipe: str, unlabelled: Path | None, options: "ReadOptions") -> None:
    """Train a model on labelled recordings.

    DATASET is one labelled file, or a folder with one file per person.
    """
    from recognition.learning.datasets import load_dataset, load_unlabelled, unlabelled_parts
    from recognition.learning.training import train

    if not output.parent.is_dir():
        raise Refusal(f"There is no folder {output.parent} to write the model in.")
    for source in filter(None, [dataset, unlabelled]):
        if source.resolve() in (output.resolve(), output.resolve().parent):
            raise Refusal("The model would overwrite the dataset, or be read as part of it: give another --output.")
    if unlabelled and recipe == "paper":
        raise Refusal("The paper's recipe cannot learn from unlabelled recordings: leave out --recipe or --unlabelled.")

    with progress_bar("Training") as progress:
        labelled = load_dataset(dataset, options)
        extra = chain(unlabelled_parts(labelled), load_unlabelled(unlabelled, options)) if unlabelled else ()
        model = train(labelled, recipe, progress, unlabelled=extra)
    output.write_bytes(model.to_bytes())
    click.echo(f"Wrote {output}, which knows {', '.join(model.labels)}.")
    if model.scores:
        click.echo("\n".join(["On the parts of the dataset that were held out in turn:", *headline(model.scores)]))
    _advise(labelled, model.labels)


def _advise(dataset: list["LabelledRecording"], activities: tuple[str, ...]) -> None:
    """Say so if too few people are labelled. Where the dataset names nobody, that cannot be known."""
    from recognition.learning import guide
    from recognition.signal.recording import MICROS

    seconds: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for item in dataset:
        if item.person is None:
            return
        for span in item.labels:
            seconds[item.person][span.activity] += round((span.end - span.start) / MICROS)
    verdict = guide.verdict(seconds, activities)
    if verdict.level == "too_few":
        neediest = [name for name in verdict.short if verdict.people_by_activity[name] < guide.FEWEST_PEOPLE]
        click.echo(
            f"Too few people are labelled to recognise someone new. Label {guide.ENOUGH_S} s from at least "
            f"{guide.FEWEST_PEOPLE} people for: {', '.join(neediest)}."
        )
