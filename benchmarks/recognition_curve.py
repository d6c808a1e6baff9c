"""The learning curve behind the labelling guide: macro-F1 by how many people labelled how much of each activity.

A third of a set's training people are scored. Of the others, some give labels and the rest unlabelled time.
"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks.recognition_methods import cached, data_argument, few_labels, models_option
from recognition.evaluation.scoring import evaluate
from recognition.learning.datasets import load_dataset
from recognition.learning.guide import PEOPLE, SECONDS
from recognition.learning.training import train
from recognition.signal.recording import MICROS, LabelledRecording

UNLABELLED_S = 600  # of each person, to keep the many trainings short


def macro_f1(dataset: list[LabelledRecording], people: int, seconds: int, path: Path) -> float:
    scored = len(dataset) // 3
    labelled, unlabelled = few_labels(dataset[scored:], people, seconds)
    unlabelled = [
        replace(item, recording=item.recording.between(0, item.recording.times[0] / MICROS + UNLABELLED_S))
        for item in unlabelled
        if len(item.recording)
    ]
    model = cached(path, lambda: train(labelled, threads=1, unlabelled=unlabelled))
    return evaluate(dataset[:scored], model)["macro_f1"]


@click.command(help=__doc__)
@data_argument
@models_option
@click.option("--set", "sets", multiple=True, default=["linework-short", "wisdm-short", "sweeping"])
def main(data: Path, models: Path, sets: tuple[str, ...]) -> None:
    shares = []
    for name in sets:
        dataset = load_dataset(data / name / "train")
        dataset = [dataset[number] for number in np.random.default_rng(0).permutation(len(dataset))]
        best = macro_f1(dataset, len(dataset), 10**6, models / f"{name}.curve.all.model")
        curve = [
            [macro_f1(dataset, people, s, models / f"{name}.curve.{people}.{s}.model") for s in SECONDS]
            for people in PEOPLE
        ]
        print(f"{name}: {best:.3f} with all labels; {np.round(curve, 3).tolist()}", flush=True)
        shares.append(np.array(curve) / best)
    print(f"Mean share of that, for {PEOPLE} people by {SECONDS} s: {np.mean(shares, axis=0).round(2).tolist()}")


if __name__ == "__main__":
    main()
