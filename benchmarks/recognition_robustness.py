"""The default recipe on other sampling, and on an activity that was left out of its training."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np
from scipy.signal import resample_poly

from benchmarks.recognition_methods import data_argument, models_option, trained
from recognition.evaluation.scoring import evaluate
from recognition.learning.datasets import load_dataset
from recognition.learning.training import train
from recognition.signal.recording import LabelledRecording, Recording, even_times, to_mg


def at_rate(up: int, down: int, recording: Recording) -> Recording:
    mg = to_mg(resample_poly(recording.mg.astype(float), up, down, padtype="edge"), "mg")
    return Recording(even_times(recording.times[0], 25 * up / down, len(mg)), mg)


def uneven(recording: Recording) -> Recording:
    random = np.random.default_rng(0)
    kept = random.random(len(recording)) > 0.02
    return Recording((recording.times + random.integers(-10_000, 10_000, len(recording)))[kept], recording.mg[kept])


SAMPLINGS: dict[str, Callable[[Recording], Recording]] = {
    "25 Hz": lambda recording: recording,
    "12.5 Hz": partial(at_rate, 1, 2),
    "12.5 Hz, unfiltered": lambda recording: Recording(recording.times[::2], recording.mg[::2]),
    "50 Hz": partial(at_rate, 2, 1),
    "100 Hz": partial(at_rate, 4, 1),
    "10 ms jitter, 2% dropped": uneven,
}


def labelled_only(dataset: list[LabelledRecording], activities: set[str]) -> list[LabelledRecording]:
    return [replace(item, labels=[label for label in item.labels if label.activity in activities]) for item in dataset]


@click.command(help=__doc__)
@data_argument
@models_option
@click.option("--set", "name", default="linework-short", show_default=True, help="A set recorded at 25 Hz.")
@click.option("--leave-out", "people", default=0, help="Also train without each activity, on this many people.")
def main(data: Path, models: Path, name: str, people: int) -> None:
    model = trained(data / name, "default", models)
    test = load_dataset(data / name / "test")
    for title, sample in SAMPLINGS.items():
        found = evaluate([replace(item, recording=sample(item.recording)) for item in test], model)
        print(f"{title:25} macro-F1 {found['macro_f1']:.4f}  sure {found['coverage']:.3f}", flush=True)
    dataset = load_dataset(data / name / "train")[:people]
    shares = []
    for activity in model.labels if people else ():
        others = set(model.labels) - {activity}
        without = train(labelled_only(dataset, others), threads=1)
        new, known = (1 - evaluate(labelled_only(test, kept), without)["coverage"] for kept in ({activity}, others))
        print(f"Without {activity:10} unsure: {new:.2f} of it, {known:.2f} of the others", flush=True)
        shares.append((new, known))
    if shares:
        print("On average, unsure: {:.2f} of it, {:.2f} of the others".format(*np.mean(shares, axis=0)))


if __name__ == "__main__":
    main()
