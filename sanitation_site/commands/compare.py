import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sanitation_site.commands._progress import progress_bar
from sanitation_site.commands._reading import reading_options
from sanitation_site.commands._tables import FLATTERING, aligned

if TYPE_CHECKING:
    from recognition.formats import ReadOptions


@click.command()
@click.argument("dataset", type=click.Path(exists=True, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@reading_options
def command(dataset: Path, as_json: bool, options: "ReadOptions") -> None:
    """Make the paper's Table 5: each method's F1 per activity.

    A DATASET with train/ and test/ folders is scored on test/. Any other is cross-validated.
    """
    from recognition.evaluation.comparison import compare
    from recognition.learning.datasets import load_dataset, train_and_test

    taught, tested = train_and_test(dataset) or (dataset, None)
    with progress_bar("Comparing") as progress:
        reports = compare(load_dataset(taught, options), load_dataset(tested, options) if tested else None, progress)
    ours = reports["Default"]
    f1 = {
        name: {each["activity"]: each["f1"] for each in report["activities"] if each["true_minutes"]}
        for name, report in reports.items()
    }
    if as_json:
        methods = {name: {"macro_f1": report["macro_f1"], "f1": f1[name]} for name, report in reports.items()}
        click.echo(json.dumps({"flattering": ours["flattering"], "methods": methods}, indent=2))
        return
    rows = [[activity, *(f"{f1[name].get(activity, 0):.3f}" for name in f1)] for activity in f1["Default"]]
    click.echo(aligned([["F1", *reports], *rows, ["Mean", *(f"{r['macro_f1']:.3f}" for r in reports.values())]]))
    click.echo(f"\nScored on {tested}." if tested else "\nScored on the parts that were held out in turn.")
    if ours["flattering"]:
        click.echo(FLATTERING)
