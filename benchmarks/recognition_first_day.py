"""A site's first day: few labels, phantom work and the ranges of totals, all on the test people of each set."""

from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.recognition_methods import MiniRocket, cached, data_argument, few_labels, models_option, trained
from recognition.evaluation.scores import Answers
from recognition.evaluation.scoring import answers_for, evaluate
from recognition.learning.datasets import load_dataset, load_unlabelled
from recognition.learning.training import train
from recognition.model import Model, load_model
from recognition.ranges import total_ranges
from recognition.signal.recording import LabelledRecording

SETS = ("linework-short", "wisdm-short", "sweeping")
NOBODY_SWEEPS = ("wisdm-short", "linework-short")
PEOPLE = 3
SECONDS = 60


def figures_of(model: Model, test: list[LabelledRecording]) -> dict[str, float]:
    """A range's width is given as a share of the mean true total."""
    scores = evaluate(test, model)
    codes = {label: code for code, label in enumerate(model.labels)}
    held = []
    widths = []
    for item in test:
        _, truth, said = answers_for(item, model, list(model.labels))
        for code, (low, high) in total_ranges(said, model.range_fit, codes).items():
            held.append(low <= np.count_nonzero(truth == code) <= high)
            widths.append(high - low)
    return {
        "macro-F1": scores["macro_f1"],
        "calibration error": scores["ece"],
        "sure": scores["coverage"],
        "totals in their range": np.mean(held),
        "width of a range": sum(widths) / scores["seconds"],
    }


def sweeping_answers(model: Model, folder: Path) -> list[Answers]:
    """What a model of sweeping says of each test person of any set."""
    test = load_dataset(folder / "test")
    labels = list(dict.fromkeys([*model.labels, *(span.activity for item in test for span in item.labels)]))
    return [answers_for(item, model, labels) for item in test]


def surely_sweeping(model: Model, answers: list[Answers], truly: bool) -> float:
    """The share of the seconds that truly are sweeping, or are not, which the model is sure of as sweeping."""
    sweep = model.labels.index("sweep")
    said = np.concatenate([each.said[(each.truth == sweep) == truly] for each in answers])
    return float(np.mean((said["activity"] == sweep) & ~said["unsure"]))


def swept_at_least_a_little(model: Model, answers: list[Answers]) -> float:
    """The share of the people whose range of sweeping begins above zero."""
    codes = {label: code for code, label in enumerate(model.labels)}
    ranges = [total_ranges(each.said, model.range_fit, codes)[codes["sweep"]] for each in answers]
    return float(np.mean([low > 0 for low, _ in ranges]))


def print_table(columns: dict[str, dict[str, float]]) -> None:
    print("\n| |", " | ".join(columns), "|\n|" + "---|" * (len(columns) + 1))
    for row in next(iter(columns.values())):
        print(f"| {row} |", " | ".join(f"{column[row]:.3f}" for column in columns.values()), "|", flush=True)


def few_labels_column(folder: Path, models: Path, peer: bool) -> dict[str, float]:
    labelled, unlabelled = few_labels(load_dataset(folder / "train"), PEOPLE, SECONDS)
    test = load_dataset(folder / "test")
    learn = partial(train, labelled, threads=1)
    ours = {
        "Few labels": cached(models / f"{folder.name}.few.model", learn),
        "With unlabelled": cached(models / f"{folder.name}.unlabelled.model", partial(learn, unlabelled=unlabelled)),
        "All labels": trained(folder, "default", models),
    }
    column = {"MiniRocket: macro-F1": MiniRocket(labelled).macro_f1(test)} if peer else {}
    for name, model in ours.items():
        column |= {f"{name}: {figure}": value for figure, value in figures_of(model, test).items()}
    return column


def phantom_column(data: Path, model: Model) -> dict[str, float]:
    column = {}
    for name in NOBODY_SWEEPS:
        strangers = sweeping_answers(model, data / name)
        column[f"Surely sweeping in {name}"] = surely_sweeping(model, strangers, truly=False)
        column[f"People in {name} with a lower end above zero"] = swept_at_least_a_little(model, strangers)
    own = sweeping_answers(model, data / "sweeping")
    column["Real sweeping that is surely found"] = surely_sweeping(model, own, truly=True)
    column["Own seconds that are sure"] = evaluate(load_dataset(data / "sweeping/test"), model)["coverage"]
    return column


@click.command(help=__doc__)
@data_argument
@models_option
@click.option("--peer/--no-peer", default=True, help="Whether to run MiniRocket, which needs aeon.")
def main(data: Path, models: Path, peer: bool) -> None:
    columns = {name: few_labels_column(data / name, models, peer) for name in SETS}
    mean = {row: np.mean([column[row] for column in columns.values()]) for row in columns["sweeping"]}
    print_table(columns | {"Mean": mean})

    def with_strangers() -> Model:
        strangers = (item for name in NOBODY_SWEEPS for item in load_unlabelled(data / name / "test"))
        return train(load_dataset(data / "sweeping/train"), threads=1, unlabelled=strangers)

    sweeping = {
        "All labels": trained(data / "sweeping", "default", models),
        "The same, with those recordings as unlabelled time": cached(
            models / "sweeping.strangers.model", with_strangers
        ),
        "Few labels, with unlabelled": load_model((models / "sweeping.unlabelled.model").read_bytes()),
    }
    print_table({name: phantom_column(data, model) for name, model in sweeping.items()})


if __name__ == "__main__":
    main()
