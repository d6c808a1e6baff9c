"""Growing a forest with XGBoost."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.learning.forest import DEPTH, Forest, read_forest

FEW_ROWS = 15_000  # threads would spend longer waiting for each other than working


@dataclass(frozen=True)
class Job:
    """A piece of training: the threads it may use, and its span of the whole run's progress."""

    progress: Callable[[float], None]
    threads: int
    start: float = 0
    end: float = 1

    def report(self, done: float) -> None:
        self.progress(self.start + done * (self.end - self.start))

    def part(self, number: float, count: float) -> "Job":
        width = (self.end - self.start) / count
        return Job(self.progress, self.threads, self.start + number * width, self.start + (number + 1) * width)


def balanced(truth: NDArray[np.int16]) -> NDArray[np.float64]:
    """Weights under which each activity counts alike, as it does in the score."""
    weights = 1 / np.bincount(truth)[truth]
    return np.asarray(weights / weights.mean())


def grow(rows: Floats, truth: NDArray[np.int16], rounds: int, job: Job, weights: Any = None, **settings: Any) -> Forest:
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # threads that spin make training crawl on a busy machine
    import xgboost  # a second of start-up that recognition does without

    threads = job.threads if len(rows) > FEW_ROWS else 1
    data = xgboost.QuantileDMatrix(rows, truth, weight=weights, max_bin=32, nthread=threads)
    fixed = {"max_depth": DEPTH, "max_bin": 32, "base_score": 0.5, "nthread": threads, "seed": 0}
    booster = xgboost.Booster(settings | fixed, [data])
    for done in range(rounds):
        booster.update(data, done)
        job.report((done + 1) / rounds)
    return read_forest(orjson.loads(booster.save_raw("json")))
