"""The methods that the recognition benchmarks set side by side."""

import time
import warnings
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d

from recognition.learning.datasets import load_dataset
from recognition.learning.examples import pure_subwindows
from recognition.learning.progress import Stage
from recognition.learning.training import prepare, train
from recognition.model import Model, load_model
from recognition.signal.preprocessing import RATE, stretches
from recognition.signal.recording import LabelledRecording, Recording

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


def trained(folder: Path, recipe: str, models: Path) -> Model:
    path = models / f"{folder.name}.{recipe}.model"
    if not path.exists():
        models.mkdir(parents=True, exist_ok=True)
        dataset = load_dataset(folder / "train")
        cost = cpu_seconds(lambda: path.write_bytes(train(dataset, recipe, threads=1).to_bytes()))
        print(f"Trained {path.name} in {cost:.0f} CPU s", flush=True)
    return load_model(path.read_bytes())


class MiniRocket:
    """aeon's MiniRocket as its users would apply it: 5,000 kernels on 4 s windows, a ridge classifier, smoothing."""

    WINDOW_S, SMOOTHING_S, MOST_WINDOWS = 4, 5, 8000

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
