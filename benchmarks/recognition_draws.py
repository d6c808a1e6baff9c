"""How much a first day's calibration depends on who the three labelled people are. It reads no test person."""

from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.recognition_first_day import PEOPLE, SECONDS
from benchmarks.recognition_methods import cached, data_argument, few_labels, models_option
from recognition.evaluation.scoring import evaluate
from recognition.learning.datasets import load_dataset
from recognition.learning.training import train
from recognition.signal.recording import LabelledRecording

DRAWS = {"linework-short": 2, "wisdm-short": 2, "sweeping": 8}


def calibration_error(dataset: list[LabelledRecording], seed: int, model_file: Path) -> float:
    """Shuffle the people, keep a third to score on, and train on the rest as on a first day."""
    shuffled = [dataset[index] for index in np.random.default_rng(seed).permutation(len(dataset))]
    third = len(shuffled) // 3
    labelled, unlabelled = few_labels(shuffled[third:], PEOPLE, SECONDS)
    model = cached(model_file, partial(train, labelled, threads=1, unlabelled=unlabelled))
    return evaluate(shuffled[:third], model)["ece"]


@click.command(help=__doc__)
@data_argument
@models_option
def main(data: Path, models: Path) -> None:
    for name, draws in DRAWS.items():
        dataset = load_dataset(data / name / "train")
        errors = [calibration_error(dataset, seed, models / f"{name}.draw-{seed}.model") for seed in range(draws)]
        print(f"{name}: {min(errors):.3f} to {max(errors):.3f}, mean {np.mean(errors):.3f} of {draws}", flush=True)


if __name__ == "__main__":
    main()
