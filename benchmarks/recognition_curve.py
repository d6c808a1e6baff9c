"""The learning curve behind the labelling guide: macro-F1 by how many people labelled how much of each activity."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks.recognition_methods import cached, data_argument, few_labels, models_option, trained
from recognition.evaluation.scoring import evaluate
from recognition.learning.datasets import load_dataset
from recognition.learning.guide import ENOUGH_S, FEWEST_PEOPLE, SHARE_BY_PEOPLE, SHORTEST_S
from recognition.learning.training import train
from recognition.model import Model
from recognition.signal.recording import MICROS, LabelledRecording

SETS = ("sweeping", "linework-short")
POINTS = [*((people, ENOUGH_S) for people in SHARE_BY_PEOPLE), (FEWEST_PEOPLE, SHORTEST_S)]
UNLABELLED_S = 600  # of each person, to keep the many trainings short


def shows_an_activity_too_briefly(item: LabelledRecording) -> bool:
    micros = Counter()
    for span in item.labels:
        micros[span.activity] += span.end - span.start
    return min(micros.values()) <= SHORTEST_S * MICROS


def model_at(dataset: list[LabelledRecording], people: int, seconds: int, path: Path) -> Model:
    labelled, unlabelled = few_labels(dataset, people, seconds)
    shortened = [
        replace(item, recording=item.recording.between(0, item.recording.times[0] / MICROS + UNLABELLED_S))
        for item in unlabelled
        if len(item.recording)
    ]
    return cached(path, lambda: train(labelled, threads=1, unlabelled=shortened))


@click.command(help=__doc__)
@data_argument
@models_option
def main(data: Path, models: Path) -> None:
    print("People and seconds:", POINTS)
    shares = []
    for name in SETS:
        dataset = sorted(load_dataset(data / name / "train"), key=shows_an_activity_too_briefly)
        test = load_dataset(data / name / "test")
        curve = []
        for people, seconds in POINTS:
            model = model_at(dataset, people, seconds, models / f"{name}.{people}x{seconds}.model")
            curve.append(evaluate(test, model)["macro_f1"])
        best = evaluate(test, trained(data / name, "default", models))["macro_f1"]
        print(f"{name}: {np.round(curve, 3)}, and {best:.3f} with all labels", flush=True)
        shares.append(np.array(curve) / best)
    print("Mean share of the score with all labels:", np.mean(shares, axis=0).round(2))


if __name__ == "__main__":
    main()
