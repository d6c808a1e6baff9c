"""The methods that the recognition benchmarks set side by side."""

import resource
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d
from sklearn.metrics import f1_score

from recognition.learning.datasets import load_dataset, unlabelled_parts
from recognition.learning.examples import labelled_seconds, pure_subwindows
from recognition.learning.progress import Stage
from recognition.learning.training import prepare, train
from recognition.model import Model, load_model
from recognition.signal.preprocessing import RATE, stretches
from recognition.signal.recording import MICROS, LabelledRecording, LabelledSpan, Recording, UnlabelledRecording

data_argument = click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
models_option = click.option(
    "--models", required=True, type=click.Path(path_type=Path), help="A folder that keeps trained models between runs."
)
method_option = click.option(
    "--method",
    "methods",
    multiple=True,
    type=click.Choice(["default", "paper", "minirocket"]),
    default=["default", "paper", "minirocket"],
)


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def cached(path: Path, make: Callable[[], Model]) -> Model:
    """The model in this file, which is trained first if it is not there."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        cost = cpu_seconds(lambda: path.write_bytes(make().to_bytes()))
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(f"Trained {path.name} in {cost:.0f} CPU s; this process has peaked at {peak_mb} MB", flush=True)
    return load_model(path.read_bytes())


def trained(folder: Path, recipe: str, models: Path) -> Model:
    """The model of a set's training people, with all their labels."""
    path = models / f"{folder.name}.{recipe}.model"
    return cached(path, lambda: train(load_dataset(folder / "train"), recipe, threads=1))


def few_labels(
    dataset: list[LabelledRecording], people: int, seconds: int
) -> tuple[list[LabelledRecording], list[UnlabelledRecording]]:
    """Keep the first seconds of each activity from the first people who show every one. The rest is unlabelled."""
    shown = [{span.activity for span in item.labels} for item in dataset]
    ordered = [item for item, _ in sorted(zip(dataset, shown, strict=True), key=lambda pair: -len(pair[1]))]
    labelled = [replace(item, labels=_first_of_each(item.labels, seconds)) for item in ordered[:people]]
    others = [UnlabelledRecording(item.person, item.recording) for item in ordered[people:]]
    return labelled, [*unlabelled_parts(labelled), *others]


def _first_of_each(labels: list[LabelledSpan], seconds: int) -> list[LabelledSpan]:
    kept = []
    left = defaultdict(lambda: seconds * MICROS)
    for span in labels:
        if left[span.activity] > 0:
            kept.append(span._replace(end=min(span.end, span.start + left[span.activity])))
            left[span.activity] -= span.end - span.start
    return kept


class MiniRocket:
    """aeon's MiniRocket as its users would apply it: 5,000 kernels on 4 s windows, a ridge classifier, smoothing."""

    WINDOW_S = 4
    SMOOTHING_S = 5
    MOST_WINDOWS = 8000

    def __init__(self, dataset: list[LabelledRecording]) -> None:
        from aeon.transformations.collection.convolution_based import MiniRocket as Kernels
        from sklearn.linear_model import RidgeClassifier
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        warnings.filterwarnings("ignore", "Data seen by")  # a still wrist is nearly constant, and rightly so
        self.labels, examples = prepare(dataset, Stage())
        used = [(example, at) for example in examples if len(at := pure_subwindows(example.truth, self.WINDOW_S))]
        windows = np.concatenate([self._windows(example.xyz)[at] for example, at in used])
        truth = np.concatenate([example.truth[at] for example, at in used])
        step = len(truth) // self.MOST_WINDOWS + 1
        ridge = RidgeClassifier(alpha=1000, class_weight="balanced")
        self.pipeline = make_pipeline(Kernels(5000, random_state=0), StandardScaler(), ridge)
        self.pipeline.fit(windows[::step].copy(), truth[::step])

    def _windows(self, xyz: np.ndarray) -> np.ndarray:
        return sliding_window_view(xyz, self.WINDOW_S * RATE, axis=1)[:, ::RATE].transpose(1, 0, 2)

    def classify(self, recording: Recording) -> tuple[int, np.ndarray]:
        """The first second of an unbroken recording, and the activity of each."""
        (stretch,) = stretches(recording)
        reach = (self.WINDOW_S - 1) * RATE
        windows = self._windows(np.pad(stretch.xyz, ((0, 0), (reach // 2, reach - reach // 2)), "edge"))
        batches = np.array_split(windows, len(windows) // 2000 + 1)
        votes = np.concatenate([self.pipeline.decision_function(batch.copy()) for batch in batches])
        return stretch.start, uniform_filter1d(votes, self.SMOOTHING_S, axis=0).argmax(axis=1)

    def macro_f1(self, test: list[LabelledRecording]) -> float:
        truths = []
        answers = []
        for item in test:
            seconds, truth = labelled_seconds(item.labels, self.labels)
            start, said = self.classify(item.recording)
            truths.append(truth)
            answers.append(said[seconds - start])
        return f1_score(np.concatenate(truths), np.concatenate(answers), average="macro")
