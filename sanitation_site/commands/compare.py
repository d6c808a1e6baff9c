import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sanitation_site.commands._progress import progress_bar
from sanitation_site.commands._reading import reading_options
from sanitation_site.commands._scores import FLATTERING, aligned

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

    train_path, test_path = train_and_test(dataset) or (dataset, None)
    with progress_bar("Comparing") as progress:
        test = load_dataset(test_path, options) if test_path else None
        results = compare(load_dataset(train_path, options), test, progress)
    flattering = results["Default"]["flattering"]
    f1 = {
        method: {each["activity"]: each["f1"] for each in scores["activities"] if each["true_minutes"]}
        for method, scores in results.items()
    }
    if as_json:
        methods = {method: {"macro_f1": scores["macro_f1"], "f1": f1[method]} for method, scores in results.items()}
        click.echo(json.dumps({"flattering": flattering, "methods": methods}, indent=2))
        return
    rows = [[activity, *(f"{f1[method].get(activity, 0):.3f}" for method in results)] for activity in f1["Default"]]
    means = ["Mean", *(f"{scores['macro_f1']:.3f}" for scores in results.values())]
    click.echo(aligned([["F1", *results], *rows, means]))
    click.echo(f"\nScored on {test_path}." if test_path else "\nScored on the parts that were held out in turn.")
    if flattering:
        click.echo(FLATTERING)
